# The C calls of include/bregman/experts.h, and the solver behind them.

foreach(name active_set calls mornings)
    add_cmocka_test(experts_${name} test_${name}.c)
    target_link_libraries(experts_${name} PRIVATE unit_test_support)
endforeach()

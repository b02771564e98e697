# The C calls of include/bregman/experts.h, and the solver behind them.

add_library(experts_sheets STATIC sheets.c)
target_link_libraries(experts_sheets PRIVATE unit_test_support bregman_static)

foreach(name active_set calls failures mornings)
    add_cmocka_test(experts_${name} test_${name}.c)
    target_link_libraries(experts_${name} PRIVATE experts_sheets unit_test_support)
endforeach()
target_link_options(experts_failures PRIVATE -Wl,--wrap=malloc,--wrap=calloc)

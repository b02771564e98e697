# The C tests of linear models. The Python tests beside them go through the command.

find_package(Threads REQUIRED)

foreach(subject calls failures rows)
    add_cmocka_test(linear_${subject} test_${subject}.c)
    target_include_directories(linear_${subject} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()
target_link_libraries(linear_calls PRIVATE Threads::Threads)
target_link_options(linear_failures PRIVATE -Wl,--wrap=calloc,--wrap=realloc)

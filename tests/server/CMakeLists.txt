# The server's one test in C, and programs that its Python tests run.

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_cmocka_test(server_failing_memory test_failing_memory.c)
target_link_libraries(server_failing_memory PRIVATE ${command_parts})
foreach(call malloc calloc realloc strdup open_memstream)
    target_link_options(server_failing_memory PRIVATE -Wl,--wrap=${call})
endforeach()

add_executable(replay_log replay_log.c)
target_link_libraries(replay_log PRIVATE bregman_static PkgConfig::SERVER m)

add_library(failing_disk MODULE failing_disk.c)
add_library(leaping_clock MODULE leaping_clock.c)

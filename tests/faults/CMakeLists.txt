# The command again, with calls that fail on request.

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_executable(failing_bregman failing_calls.c ${PROJECT_SOURCE_DIR}/cli/main.c)
target_link_libraries(failing_bregman PRIVATE ${command_parts})
foreach(call malloc calloc realloc strdup strndup realpath fopen fdopen open_memstream pthread_create
             fsync rename main)
    target_link_options(failing_bregman PRIVATE -Wl,--wrap=${call})
endforeach()

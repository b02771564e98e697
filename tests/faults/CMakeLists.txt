# The command again, with calls that fail on request.

add_executable(failing_bregman failing_calls.c ${PROJECT_SOURCE_DIR}/cli/main.c)
target_link_libraries(failing_bregman PRIVATE ${command_parts})
wrap_calls(failing_bregman malloc calloc realloc strdup strndup realpath fopen fdopen open_memstream pthread_create
           fsync rename main)

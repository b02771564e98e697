# The C tests. Each test_*.c is one cmocka group, named for its path and run by ctest.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# Some tests look behind the public headers.
function(add_harness name)
    add_library(${name} STATIC ${ARGN})
    target_include_directories(${name} PUBLIC . ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${name} PUBLIC bregman_static PkgConfig::CMOCKA Threads::Threads m)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS harness/*.c)
list(FILTER sources EXCLUDE REGEX "/bandit\\.c$")
add_harness(harness ${sources})
add_harness(bandit_harness harness/bandit.c) # its short names stand in for the others'
target_link_libraries(bandit_harness PUBLIC harness)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
if(NOT BREGMAN_COMMAND)
    list(FILTER sources EXCLUDE REGEX "^cli/")
endif()
foreach(source IN LISTS sources)
    string(REGEX REPLACE "test_([^/]*)\\.c$" "\\1" name ${source})
    string(REPLACE / _ name ${name})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE $<IF:$<BOOL:$<FILTER:${name},INCLUDE,bandit|stats>>,bandit_harness,harness>)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# The program's own __wrap_ functions stand in for these calls.
function(wrap_calls program)
    foreach(call IN LISTS ARGN)
        target_link_options(${program} PRIVATE -Wl,--wrap=${call})
    endforeach()
endfunction()

wrap_calls(table_arrow calloc)
wrap_calls(models_play_no_memory calloc)
wrap_calls(models_combine_failures malloc calloc)
wrap_calls(models_learn_failures calloc realloc)
wrap_calls(models_bandit_failures malloc calloc realloc)
if(CMAKE_CROSSCOMPILING_EMULATOR) # which takes some fifty times as long
    target_compile_definitions(models_learn_failures PRIVATE DAMAGE_STRIDE=11)
endif()
target_link_libraries(base_checksum PRIVATE PkgConfig::XXHASH)

# localedef's status is 1 when it has written a locale that leaves some categories out.
add_custom_command(TARGET base_locale POST_BUILD
    COMMAND localedef --quiet -c -f ./ascii.txt -i ./awkward.txt ${CMAKE_CURRENT_BINARY_DIR}/awkward
            || test -s ${CMAKE_CURRENT_BINARY_DIR}/awkward/LC_NUMERIC
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/base/locale)
set_tests_properties(base_locale PROPERTIES ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

# ---- Programs that the Python tests run ----

add_executable(print_draws base/print_draws.c)
target_link_libraries(print_draws PRIVATE harness)
if(NOT BREGMAN_COMMAND)
    return()
endif()

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
target_link_libraries(cli_server_failing_memory PRIVATE ${command_parts})
wrap_calls(cli_server_failing_memory malloc calloc realloc strdup open_memstream)
target_link_libraries(cli_server_scrub PRIVATE ${command_parts})

target_link_libraries(cli_io_words PRIVATE bregman_io)
add_executable(dump_table cli/io/dump_table.c)
target_link_libraries(dump_table PRIVATE bregman_io)
add_executable(replay_log cli/server/replay_log.c)
target_link_libraries(replay_log PRIVATE bregman_static PkgConfig::SERVER m)
add_library(failing_disk MODULE cli/server/failing_disk.c)
add_library(leaping_clock MODULE cli/server/leaping_clock.c)
add_custom_target(contest_simulators ALL)
add_dependencies(contest_simulators contest_runs contest_adversary)

add_subdirectory(faults)
add_subdirectory(fuzz)

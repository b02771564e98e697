# The bandit's C tests. Some look behind the public headers.

add_library(bandit_test_support OBJECT support.c)
target_include_directories(bandit_test_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bandit_test_support PRIVATE bregman_static PkgConfig::CMOCKA)

file(GLOB sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    string(REPLACE test_ bandit_ name ${name})
    add_cmocka_test(${name} ${source})
    target_link_libraries(${name} PRIVATE bandit_test_support)
endforeach()
target_link_options(bandit_failures PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)

add_executable(print_draws print_draws.c)
target_include_directories(print_draws PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(print_draws PRIVATE bregman_static m)

if(BREGMAN_COMMAND)
    add_custom_target(contest_simulators ALL)
    add_dependencies(contest_simulators contest_runs contest_adversary)
endif()

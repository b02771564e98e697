# Programs that the benchmarks time. Each C file is one, built by the target bench_programs.

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_custom_target(bench_programs)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE bregman_static m)
    # The loops that the library is held against get the best that this processor has.
    target_compile_options(${name} PRIVATE $<$<BOOL:${BREGMAN_X86}>:-march=native> -ffp-contract=fast)
    target_compile_definitions(${name} PRIVATE _DEFAULT_SOURCE)
    add_dependencies(bench_programs ${name})
endforeach()

# This one drives the decision server, without its sockets.
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
target_link_libraries(unit_runs PRIVATE ${command_parts})

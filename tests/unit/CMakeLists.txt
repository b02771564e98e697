# The library's small parts, each on its own.

pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(unit_test_support INTERFACE)
target_include_directories(unit_test_support INTERFACE ${PROJECT_SOURCE_DIR}/src ..)

foreach(part checksum closed_forms drafts exponential heap locale losses median times)
    add_cmocka_test(unit_${part} test_${part}.c)
    target_link_libraries(unit_${part} PRIVATE unit_test_support)
endforeach()
target_link_libraries(unit_checksum PRIVATE PkgConfig::XXHASH)

# localedef's status is 1 when it has written a locale that leaves some categories out.
add_custom_command(TARGET unit_locale POST_BUILD
    COMMAND localedef --quiet -c -f ./ascii.txt -i ./awkward.txt ${CMAKE_CURRENT_BINARY_DIR}/awkward
            || test -s ${CMAKE_CURRENT_BINARY_DIR}/awkward/LC_NUMERIC
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/locale)
set_tests_properties(unit_locale PROPERTIES ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

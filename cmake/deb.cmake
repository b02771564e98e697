# One Debian package with everything that `cmake --install` gives.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
# Debian demands an address, and the project has none.
set(CPACK_PACKAGE_CONTACT "The Bregman authors <nobody@bregman.invalid>"
    CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "Mirror descent for decisions that are made round after round, such as how to
combine forecasts, with a bound on the regret that is worked out as it runs.
This package has the command, the C libraries and their headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_BREGMAN_NEWS ${PROJECT_SOURCE_DIR}/CHANGELOG.md)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/deb_contents.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "duckdb, xlsx2csv (>= 1:0.8)")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)

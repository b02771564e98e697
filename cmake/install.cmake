# What `cmake --install` puts under a prefix. Nothing installed names the prefix, so it can move.

include(CMakePackageConfigHelpers)

set_target_properties(bregman_shared PROPERTIES EXPORT_NAME bregman)
set_target_properties(bregman_static PROPERTIES EXPORT_NAME static)
# The same names for a project that uses add_subdirectory.
add_library(bregman::bregman ALIAS bregman_shared)
add_library(bregman::static ALIAS bregman_static)

install(TARGETS bregman_shared bregman_static EXPORT bregman)
install(DIRECTORY include/bregman TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/bregman RENAME copyright)

# The libraries need no other package, so the exported targets are the whole configuration.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bregman)
install(EXPORT bregman NAMESPACE bregman:: FILE bregmanConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(bregmanConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/bregmanConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(APPLE) # where a program finds a library only by the folders that it was linked with
    set(run_path " -Wl,-rpath,\${libdir}")
endif()
configure_file(cmake/bregman.pc.in bregman.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bregman.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(BREGMAN_COMMAND)
    install(TARGETS bregman_command)
    install(FILES cli/completion.bash RENAME bregman
            DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

    # The page is made from the command's --help, so the command must be able to run here.
    if(NOT CMAKE_CROSSCOMPILING)
        set(man_page ${PROJECT_BINARY_DIR}/bregman.1)
        add_custom_command(
            OUTPUT ${man_page}
            COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:bregman_command> -DPAGE=${man_page}
                    -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_LIST_DIR}/man_page.cmake
            DEPENDS bregman_command cmake/man_page.cmake cmake/bregman.1.in
            VERBATIM)
        add_custom_target(bregman_man_page ALL DEPENDS ${man_page})
        install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    endif()

    if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT APPLE)
        include(${CMAKE_CURRENT_LIST_DIR}/deb.cmake)
    endif()
endif()

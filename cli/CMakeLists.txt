# The command. It sees the library's public headers only.

find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

include(../cmake/embed.cmake)
add_subdirectory(io)
add_subdirectory(server)

file(GLOB sources CONFIGURE_DEPENDS *.c commands/*.c formats/*.c report/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(bregman_driver OBJECT ${sources})
foreach(file page.css charts.js drawings.js page.js)
    string(MAKE_C_IDENTIFIER report_${file} name)
    embed_file(bregman_driver ${name} report/${file})
endforeach()
set(parts bregman_server bregman_dygraphs bregman_io bregman_static PkgConfig::JANSSON m)
target_link_libraries(bregman_driver PRIVATE ${parts})
set(command_parts bregman_driver ${parts} PARENT_SCOPE) # the tests link them too

add_executable(bregman_command main.c)
target_link_libraries(bregman_command PRIVATE bregman_driver ${parts})
set_target_properties(bregman_command PROPERTIES OUTPUT_NAME bregman
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

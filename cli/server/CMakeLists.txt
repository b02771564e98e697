# The decision server, and the commands that read its file. service.h is the place to start.

find_package(Threads REQUIRED)
pkg_check_modules(SERVER REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd sqlite3)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(bregman_server OBJECT ${sources})
target_compile_definitions(bregman_server PRIVATE _DEFAULT_SOURCE)
target_link_libraries(bregman_server PRIVATE bregman_io PkgConfig::JANSSON PkgConfig::SERVER
                      Threads::Threads bregman_dygraphs)

embed_file(bregman_server dashboard_html web/dashboard.html)
embed_file(bregman_server dashboard_js web/dashboard.js)
embed_file(bregman_server controls_js web/controls.js)
embed_file(bregman_server dashboard_css web/dashboard.css)
embed_file(bregman_server openapi_json web/openapi.json)

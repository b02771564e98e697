# Bytes to tables and back. table_reader.c describes the layers.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET zlib libzstd)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(bregman_io STATIC ${sources})
target_include_directories(bregman_io PUBLIC ..)
target_link_libraries(bregman_io PUBLIC bregman_static PRIVATE PkgConfig::COMPRESSION PkgConfig::UTF8PROC Threads::Threads m)

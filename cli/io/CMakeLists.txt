# Bytes to tables and back. table_reader.c describes the layers.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET zlib libzstd)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(bregman_io STATIC ${sources})
target_include_directories(bregman_io PUBLIC ..)
target_link_libraries(bregman_io PUBLIC bregman_static PRIVATE PkgConfig::COMPRESSION PkgConfig::UTF8PROC Threads::Threads m)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    function(add_word_kernels name bits)
        add_library(bregman_words_${name} OBJECT vw/word_kernels.c)
        target_include_directories(bregman_words_${name} PRIVATE .. ../../include)
        target_compile_definitions(bregman_words_${name} PRIVATE WORD_BITS=${bits})
        target_compile_options(bregman_words_${name} PRIVATE -mbmi ${ARGN})
        target_sources(bregman_io PRIVATE $<TARGET_OBJECTS:bregman_words_${name}>)
    endfunction()
    add_word_kernels(avx2 256 -mavx2)
    add_word_kernels(avx512 512 -mavx512bw -mavx512dq -mavx512vbmi2)
    target_compile_definitions(bregman_io PRIVATE X86_WORD_KERNELS)
endif()

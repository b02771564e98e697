# The extension module. pip builds it through the root's pyproject.toml.

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})

file(GLOB cython_sources CONFIGURE_DEPENDS native/*)
add_custom_command(
    OUTPUT _native.c
    COMMAND Python::Interpreter -m cython --module-name bregman._native --output-file _native.c
            ${CMAKE_CURRENT_SOURCE_DIR}/native/module.pyx
    DEPENDS ${cython_sources}
    VERBATIM)

# The command's reader of tables. native/reader.c stands in for the parts that need more than libc.
find_package(Iconv REQUIRED)
file(GLOB_RECURSE reader_sources CONFIGURE_DEPENDS ../cli/io/*.c)
list(FILTER reader_sources EXCLUDE REGEX "/(byte_stream|unicode|word_kernels)\\.c$")
add_library(bregman_reader STATIC ${reader_sources} native/reader.c)
set_target_properties(bregman_reader PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(bregman_reader PUBLIC native ../cli ../include)
target_link_libraries(bregman_reader PRIVATE Iconv::Iconv)

if(SKBUILD_SABI_VERSION)
    set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()
python_add_library(_native MODULE WITH_SOABI ${stable_abi} _native.c)
set(BREGMAN_LIBRARY bregman_static CACHE STRING "A libbregman.a of this version, if one is built")
target_link_libraries(_native PRIVATE bregman_reader ${BREGMAN_LIBRARY} m)
target_include_directories(_native PRIVATE ../include)
# The project's warnings are not meant for generated code.
target_compile_options(_native PRIVATE -w)
# A dict's every entry takes several calls of Python's, each of which would jump twice.
target_compile_options(_native PRIVATE $<$<PLATFORM_ID:Linux>:-fno-plt>)
# Another copy of the library in the same process must not stand in for this one.
target_link_options(_native PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
install(TARGETS _native DESTINATION bregman COMPONENT python)

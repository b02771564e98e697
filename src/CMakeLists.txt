# The library, shared and static, from one set of objects.

function(add_library_objects name)
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PRIVATE . ../include)
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    target_compile_options(${name} PRIVATE -fno-math-errno
                           $<$<NOT:$<PLATFORM_ID:Darwin>>:-fno-semantic-interposition>)
    set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

macro(add_kernels name)
    add_library_objects(bregman_kernels_${name} ${kernel_sources})
    target_compile_definitions(bregman_kernels_${name} PRIVATE KERNELS=${name})
    target_compile_options(bregman_kernels_${name} PRIVATE -ffp-contract=fast ${ARGN})
endmacro()

# A file whose name ends in kernels.c is compiled once for each instruction set.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS *kernels.c)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "kernels\\.c$")
add_library_objects(bregman_objects ${sources})

add_kernels(portable)
if(BREGMAN_X86)
    add_kernels(avx2 -mavx2 -mfma)
    add_kernels(avx512 -mavx512f -mfma)
    target_compile_definitions(bregman_objects PRIVATE BREGMAN_X86_KERNELS)
endif()

add_library(bregman_shared SHARED ${objects})
add_library(bregman_static STATIC ${objects})
set_target_properties(bregman_shared PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
foreach(library bregman_shared bregman_static)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME bregman)
    target_link_libraries(${library} PRIVATE m -pthread)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

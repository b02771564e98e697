# What the build must know of the processor, the compiler and the system.

# The compiler is asked, as CMAKE_SYSTEM_PROCESSOR is the builder's unless a toolchain file sets it.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" BREGMAN_X86)

# Results must not depend on the machine. On Arm, Linux's char has no sign, and Clang would fuse a
# product with a sum, which the compensated sums cannot bear.
if(NOT BREGMAN_X86)
    add_compile_options(-fsigned-char)
endif()
if(CMAKE_C_COMPILER_ID MATCHES Clang)
    add_compile_options(-ffp-contract=off)
    # Clang alone objects to an enum's constant as a plain number, and to a table's row that names
    # its later fields and leaves the rest 0.
    add_compile_options(-Wno-enum-float-conversion -Wno-missing-field-initializers)
endif()

# GCC 12 for Arm crashes as it vectorises some loops that keep a running fmax or fmin.
if(NOT BREGMAN_X86 AND CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION MATCHES "^12\\.")
    add_compile_options(-fno-builtin-fmax -fno-builtin-fmin)
endif()

add_compile_definitions(_XOPEN_SOURCE=700)
if(APPLE)
    add_compile_definitions(_DARWIN_C_SOURCE) # or the line above would hide flock and more
endif()

# A program for each parser. `make fuzz` links libFuzzer; otherwise each replays its corpus.


add_library(fuzz_support OBJECT target.c $<$<NOT:$<BOOL:${BREGMAN_FUZZ}>>:replay.c>)
target_link_libraries(fuzz_support PRIVATE bregman_io)
add_custom_target(fuzzers)
foreach(parser tables json_lines vw libsvm options states requests)
    add_executable(fuzz_${parser} ${parser}.c)
    target_link_libraries(fuzz_${parser} PRIVATE fuzz_support ${command_parts} PkgConfig::XXHASH)
    add_dependencies(fuzzers fuzz_${parser})
    if(BREGMAN_FUZZ)
        target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
    endif()
    add_test(NAME fuzz_${parser}
             COMMAND fuzz_${parser} "${CMAKE_CURRENT_SOURCE_DIR}/corpus/${parser}/*")
endforeach()

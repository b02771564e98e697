# The engine through its public header, judged by the plain mathematics in support/.

add_library(engine_test_support OBJECT support/game.c support/geometry.c support/model.c
            support/parts.c support/setting.c support/textbook.c)
target_link_libraries(engine_test_support PRIVATE bregman_static PkgConfig::CMOCKA)

foreach(subject classical corners failing_callbacks family guarantees identities kernel_paths
                losses minimize no_memory own_parts refusals saved_state shortcuts simulator)
    add_cmocka_test(engine_${subject} test_${subject}.c $<TARGET_OBJECTS:engine_test_support>)
endforeach()
target_link_options(engine_no_memory PRIVATE -Wl,--wrap=calloc)

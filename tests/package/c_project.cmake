# Part of install.cmake: a program in C uses sinew::libtask and sinew::hook.

configure_bare(${CMAKE_CURRENT_LIST_DIR}/c_consumer -DCMAKE_PREFIX_PATH=${prefix})
run(${CMAKE_COMMAND} --build ${SCRATCH}/build)
expect_output("read x\n" ${SCRATCH}/build/hooked)

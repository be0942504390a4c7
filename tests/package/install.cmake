include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

# The move shows that nothing installed depends on where it was put.
set(prefix "${SCRATCH}/moved prefix")
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/prefix OUTPUT_QUIET)
file(RENAME ${SCRATCH}/prefix ${prefix})

configure_bare(${CMAKE_CURRENT_LIST_DIR}/consumer -DCMAKE_PREFIX_PATH=${prefix}
               -DCMAKE_DISABLE_FIND_PACKAGE_ConcurrentQueue=ON)
run(${CMAKE_COMMAND} --build ${SCRATCH}/build)
expect_output("sum: 5050\nerrno after a move: 33\nerror: from a task\n" ${SCRATCH}/build/consumer)

include(${CMAKE_CURRENT_LIST_DIR}/c_project.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/pkg_config.cmake)

if(HAS_PROGRAM)
  file(WRITE ${SCRATCH}/answer.js "print(6 * 7);\n")
  expect_output("42\n" ${prefix}/bin/sinew run ${SCRATCH}/answer.js)
endif()

file(REMOVE_RECURSE ${SCRATCH})

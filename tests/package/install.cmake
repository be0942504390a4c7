include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

# The move shows that nothing installed depends on where it was put.
set(prefix "${SCRATCH}/moved prefix")
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/prefix OUTPUT_QUIET)
file(RENAME ${SCRATCH}/prefix ${prefix})

configure_bare(${CMAKE_CURRENT_LIST_DIR}/consumer -DCMAKE_PREFIX_PATH=${prefix})
run(${CMAKE_COMMAND} --build ${SCRATCH}/build)
expect_consumer(${SCRATCH}/build/consumer)

include(${CMAKE_CURRENT_LIST_DIR}/c_project.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/pkg_config.cmake)

if(HAS_PROGRAM)
  file(WRITE ${SCRATCH}/answer.js "print(6 * 7);\n")
  # An installed program has no run path into the checkout, where ./dev puts the newest Boost.
  cmake_path(IS_PREFIX SOURCE ${Boost_DIR} boost_is_in_checkout)
  if(boost_is_in_checkout)
    set(with_boost ${CMAKE_COMMAND} -E env LD_LIBRARY_PATH=${Boost_DIR}/../..)
  endif()
  expect_output("42\n" ${with_boost} ${prefix}/bin/sinew run ${SCRATCH}/answer.js)

  if(NOT BUILD_SHARED_LIBS)
    set(engine -DQuickJS_INCLUDE_DIR=${QuickJS_INCLUDE_DIR} -DQuickJS_LIBRARY=${QuickJS_LIBRARY})
  endif()
  configure(${CMAKE_CURRENT_LIST_DIR}/robot_consumer -DCMAKE_PREFIX_PATH=${prefix} ${engine})
  run(${CMAKE_COMMAND} --build ${SCRATCH}/build)
  run(${SCRATCH}/build/shell)
endif()

file(REMOVE_RECURSE ${SCRATCH})

include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

configure_bare(${SOURCE} -DSINEW_ROBOT=OFF -DConcurrentQueue_INCLUDE_DIR=${QUEUE_DIR})

file(REMOVE_RECURSE ${SCRATCH})

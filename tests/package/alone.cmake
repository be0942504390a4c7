include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

configure_bare(${SOURCE} -DSINEW_ROBOT=OFF
               -DConcurrentQueue_INCLUDE_DIR=${ConcurrentQueue_INCLUDE_DIR})

# Every search has found nothing, or else the hiding has a hole.
file(STRINGS ${SCRATCH}/build/CMakeCache.txt found REGEX "(_DIR|_LIBRARY|_HEADER):(FILE)?PATH=/")
list(FILTER found EXCLUDE REGEX "^([Bb]oost|ConcurrentQueue)_")
if(found)
  message(FATAL_ERROR "these were not hidden: ${found}")
endif()

file(REMOVE_RECURSE ${SCRATCH})

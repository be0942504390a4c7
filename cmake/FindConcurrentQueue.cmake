# Finds moodycamel's ConcurrentQueue, whose header each distribution puts in a different folder.

find_path(ConcurrentQueue_INCLUDE_DIR concurrentqueue.h
          PATH_SUFFIXES concurrentqueue concurrentqueue/moodycamel moodycamel)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(ConcurrentQueue REQUIRED_VARS ConcurrentQueue_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "On Debian, install libconcurrentqueue-dev.")

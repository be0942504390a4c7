# Finds liburing 2.3 or later. Sets LibUring_INCLUDE_DIR and LibUring_LIBRARY.

include(FindPackageHandleStandardArgs)

find_path(LibUring_INCLUDE_DIR liburing.h)
find_library(LibUring_LIBRARY uring)
if(LibUring_INCLUDE_DIR)
  # Its headers have given their version only since 2.4, so look for what 2.3 added.
  file(STRINGS ${LibUring_INCLUDE_DIR}/liburing.h LibUring_IS_RECENT REGEX "^int io_uring_get_events")
  list(LENGTH LibUring_IS_RECENT LibUring_IS_RECENT)
endif()
find_package_handle_standard_args(LibUring
  REQUIRED_VARS LibUring_LIBRARY LibUring_INCLUDE_DIR LibUring_IS_RECENT)

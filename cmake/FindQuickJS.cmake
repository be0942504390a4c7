# Finds QuickJS and defines QuickJS::QuickJS, for `#include <quickjs.h>`.
#
# Looks under QuickJS_ROOT, then in the system, then in .deps/quickjs, where ./dev puts it.
# Only the static library will do: a shared one would put its folder on the run path, and a conda
# folder also holds a C++ runtime that is not the compiler's.

set(_quickjs_local ${CMAKE_CURRENT_LIST_DIR}/../.deps/quickjs)
find_path(QuickJS_INCLUDE_DIR quickjs.h PATHS ${_quickjs_local}/include PATH_SUFFIXES quickjs)
find_library(QuickJS_LIBRARY libquickjs.a PATHS ${_quickjs_local}/lib PATH_SUFFIXES quickjs)
mark_as_advanced(QuickJS_INCLUDE_DIR QuickJS_LIBRARY)
unset(_quickjs_local)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(QuickJS REQUIRED_VARS QuickJS_LIBRARY QuickJS_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "Run ./dev build, install libquickjs, or set QuickJS_ROOT.")

if(QuickJS_FOUND AND NOT TARGET QuickJS::QuickJS)
  find_package(Threads REQUIRED)
  add_library(QuickJS::QuickJS STATIC IMPORTED)
  set_target_properties(QuickJS::QuickJS PROPERTIES
    IMPORTED_LOCATION ${QuickJS_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${QuickJS_INCLUDE_DIR}
    INTERFACE_LINK_LIBRARIES "m;Threads::Threads;${CMAKE_DL_LIBS}")
endif()

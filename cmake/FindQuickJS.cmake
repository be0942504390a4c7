# Finds QuickJS 2025-04-26 or later, or else quickjs-ng 0.16 or later, and defines QuickJS::QuickJS,
# for `#include <quickjs.h>`. An older one is passed over, with a message.
#
# Looks under QuickJS_ROOT, then in the system, then in .deps/quickjs, where ./dev puts it.
# Only the static library will do: a shared one would put its folder on the run path, and a conda
# folder also holds a C++ runtime that is not the compiler's.
#
# ./dev runs this file as a script, which fails if there is no usable QuickJS.

cmake_policy(VERSION 3.22)

# Sets `result` to whether the header in `folder` is of a release that Sinew builds with.
function(_quickjs_is_new_enough folder result)
  file(READ ${folder}/quickjs.h header)
  set(${result} OFF PARENT_SCOPE)
  if(header MATCHES "QJS_VERSION_MAJOR +([0-9]+)\n#define QJS_VERSION_MINOR +([0-9]+)")
    if(${CMAKE_MATCH_1}.${CMAKE_MATCH_2} VERSION_GREATER_EQUAL 0.16)
      set(${result} ON PARENT_SCOPE)
    endif()
  elseif(header MATCHES JS_TAG_STRING_ROPE)  # QuickJS states no version, but 2025-04-26 added this
    set(${result} ON PARENT_SCOPE)
  endif()
endfunction()

function(_quickjs_search)
  set(local ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.deps/quickjs)
  if(NOT EXISTS "${QuickJS_INCLUDE_DIR}/quickjs.h")
    unset(QuickJS_INCLUDE_DIR CACHE)
  endif()
  while(ON)
    find_path(QuickJS_INCLUDE_DIR quickjs.h HINTS ENV QuickJS_ROOT PATHS ${local} ${local}/usr
              PATH_SUFFIXES quickjs include include/quickjs)
    if(NOT QuickJS_INCLUDE_DIR OR QuickJS_INCLUDE_DIR IN_LIST CMAKE_IGNORE_PATH)
      unset(QuickJS_INCLUDE_DIR CACHE)
      return()
    endif()
    _quickjs_is_new_enough(${QuickJS_INCLUDE_DIR} is_usable)
    if(is_usable)
      break()
    endif()
    message(NOTICE "Passing over ${QuickJS_INCLUDE_DIR}/quickjs.h, which is too old: Sinew needs "
                   "QuickJS 2025-04-26 or quickjs-ng 0.16.")
    list(APPEND CMAKE_IGNORE_PATH ${QuickJS_INCLUDE_DIR})
    unset(QuickJS_INCLUDE_DIR CACHE)
    unset(QuickJS_LIBRARY CACHE)
  endwhile()

  # The library must be the one that goes with this header.
  string(REGEX REPLACE "/include(/quickjs)?$" "" prefix ${QuickJS_INCLUDE_DIR})
  if(NOT EXISTS "${QuickJS_LIBRARY}")
    unset(QuickJS_LIBRARY CACHE)
  endif()
  find_library(QuickJS_LIBRARY NAMES libquickjs.a libqjs.a NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
               PATHS ${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE} ${prefix}/lib ${prefix}/lib64 ${prefix}
               PATH_SUFFIXES quickjs)
  mark_as_advanced(QuickJS_INCLUDE_DIR QuickJS_LIBRARY)
endfunction()

_quickjs_search()
if(CMAKE_SCRIPT_MODE_FILE)
  if(NOT QuickJS_INCLUDE_DIR OR NOT QuickJS_LIBRARY)
    message(FATAL_ERROR "There is no usable QuickJS.")
  endif()
  return()
endif()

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

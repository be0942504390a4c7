# Installs a pkg-config file for each library of the scheduler's layer.

set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH up_to_prefix ${pc_folder} ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(sinew_pkg_config name description requires cflags)
  list(JOIN ARGN " " libs)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sinew.pc.in pkgconfig/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Sets `flags` to what links the library at `path`, also from outside the system's folders.
function(flags_for_library path)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path STEM stem)
  string(REGEX REPLACE "^lib" "-l" flags ${stem})
  if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    list(PREPEND flags "-L\"${folder}\"" "-Wl,-rpath,\"${folder}\"")
  endif()
  set(flags ${flags} PARENT_SCOPE)
endfunction()

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
get_target_property(boost_library Boost::context LOCATION)
get_target_property(boost_headers Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
if(NOT BUILD_SHARED_LIBS)
  get_target_property(optional_libraries sinew_scheduler LINK_LIBRARIES)
  list(FILTER optional_libraries INCLUDE REGEX "^/")
endif()
get_target_property(system_libraries sinew_coro INTERFACE_LINK_LIBRARIES)
list(FILTER system_libraries INCLUDE REGEX "^[a-z]+$")
list(TRANSFORM system_libraries PREPEND -l)

set(libs -lsinew_scheduler -lsinew_coro)
foreach(path IN LISTS boost_library optional_libraries)
  flags_for_library(${path})
  list(APPEND libs ${flags})
endforeach()
# For programs that the C compiler links.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
list(TRANSFORM cxx_runtime PREPEND -l)

get_target_property(options sinew_coro INTERFACE_COMPILE_OPTIONS)
string(REGEX MATCHALL "-f[a-z-]+" options "${options}")
string(JOIN " " cflags [[-I${includedir} -isystem${includedir}/sinew/shim]] ${options} -pthread)
if(NOT boost_headers IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  string(APPEND cflags " -I\"${boost_headers}\"")
endif()

sinew_pkg_config(sinew "Tasks, channels, timers and I/O for C++20" "" "${cflags}"
                 ${libs} ${system_libraries} ${cxx_runtime} -ldl -pthread)

set(scheduler "sinew = ${PROJECT_VERSION}")
sinew_pkg_config(sinew-main "A main() that runs taskmain as a task" ${scheduler} "" -lsinew_main)
get_target_property(options sinew_libtask INTERFACE_LINK_OPTIONS)
sinew_pkg_config(sinew-libtask "libtask's task.h" ${scheduler} "" ${options} -lsinew_libtask)
get_target_property(options sinew_hook INTERFACE_LINK_OPTIONS)
sinew_pkg_config(sinew-hook "Blocking calls of the C library that park the task" ${scheduler} ""
                 ${options} -lsinew_hook)

# Parses the standard library's headers, and GoogleTest's, once instead of once for every file.
# That hides a missing #include, so ./dev asks for it only in the runs that CI makes, beside lint.
#
# A precompiled header suits only files with much the same flags, so there are three: for the
# libraries, the tests and the other programs. A file that none suits just parses the headers.

set(standard_headers algorithm array atomic chrono condition_variable deque functional list map
                     memory mutex optional span string system_error variant vector)

function(precompile target)
  foreach(header IN LISTS standard_headers ARGN)
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

function(reuse_precompiled target)
  get_target_property(own_headers ${target} PRECOMPILE_HEADERS)
  get_target_property(sources ${target} SOURCES)
  get_target_property(options ${target} COMPILE_OPTIONS)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  get_target_property(is_library ${target} POSITION_INDEPENDENT_CODE)
  if(own_headers OR NOT sources MATCHES "\\.cpp" OR options MATCHES "-include")
    return()
  elseif(libraries MATCHES sinew_test_support)
    target_precompile_headers(${target} REUSE_FROM sinew_test_support)
  elseif(libraries MATCHES sinew:: AND is_library)
    target_precompile_headers(${target} REUSE_FROM sinew_coro)
  elseif(libraries MATCHES sinew::)
    target_precompile_headers(${target} REUSE_FROM headers_of_programs)
  endif()
  set_target_properties(${target} PROPERTIES PCH_WARN_INVALID OFF)
endfunction()

function(reuse_precompiled_under folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    reuse_precompiled(${target})
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    reuse_precompiled_under(${subfolder})
  endforeach()
endfunction()

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(headers_of_programs OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(headers_of_programs PRIVATE sinew::coro)

precompile(sinew_coro)
precompile(headers_of_programs)
if(TARGET sinew_test_support)
  precompile(sinew_test_support gtest/gtest.h)
endif()
reuse_precompiled_under(${PROJECT_SOURCE_DIR})

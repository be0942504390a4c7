# Finds libbacktrace, which comes with GCC. Sets LibBacktrace_HEADER and LibBacktrace_LIBRARY.

include(FindPackageHandleStandardArgs)

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libbacktrace.a
                OUTPUT_VARIABLE beside_compiler OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
cmake_path(GET beside_compiler PARENT_PATH beside_compiler)
find_library(LibBacktrace_LIBRARY backtrace HINTS ${beside_compiler})
find_file(LibBacktrace_HEADER backtrace.h HINTS ${beside_compiler}/include)
find_package_handle_standard_args(LibBacktrace REQUIRED_VARS LibBacktrace_LIBRARY LibBacktrace_HEADER)

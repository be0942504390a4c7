set(sources pool_test.cpp safety_test.cpp transfer_test.cpp wait_test.cpp)

find_package(CURL QUIET)
find_path(HIREDIS_INCLUDE_DIR hiredis/hiredis.h)
find_library(HIREDIS_LIBRARY hiredis)
find_program(REDIS_SERVER redis-server)

if(CURL_FOUND AND HIREDIS_INCLUDE_DIR AND HIREDIS_LIBRARY AND REDIS_SERVER AND TARGET http_server)
  sinew_unity_test(hook_test SOURCES ${sources} library_test.cpp
                   LIBRARIES sinew::hook CURL::libcurl ${HIREDIS_LIBRARY})
  target_include_directories(hook_test_settings SYSTEM INTERFACE ${HIREDIS_INCLUDE_DIR})
  target_compile_definitions(hook_test_settings INTERFACE
    REDIS_SERVER="${REDIS_SERVER}" HTTP_SERVER="$<TARGET_FILE:http_server>")
  add_dependencies(hook_test http_server)
else()
  sinew_unity_test(hook_test SOURCES ${sources} LIBRARIES sinew::hook)
  add_test(NAME Hook.RealLibraries
           COMMAND ${CMAKE_COMMAND} -E echo "needs libcurl, hiredis, redis-server and the examples")
  set_tests_properties(Hook.RealLibraries PROPERTIES SKIP_REGULAR_EXPRESSION needs)
endif()

sinew_test_without(io_uring,pipe-nowait hook_test "Hooked*")

if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  # A program with a 64-bit time_t calls other symbols of the C library.
  sinew_unity_test(hook_time64_test SOURCES safety_test.cpp transfer_test.cpp wait_test.cpp
                   LIBRARIES sinew::hook)
  target_compile_definitions(hook_time64_test_settings INTERFACE _TIME_BITS=64)
endif()

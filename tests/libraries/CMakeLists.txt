# Real libraries under the hooks: see harness.hpp. Those that are quick to build run with the other
# tests, with 50 workers. `./dev test libraries` adds those in heavy/, and has 1,000.
option(SINEW_ALL_LIBRARIES "Test the hooks with every library, which needs many packages" OFF)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(light QUIET IMPORTED_TARGET hiredis libcurl libuv openssl sqlite3)
endif()
find_program(REDIS_SERVER redis-server)
find_program(OPENSSL openssl)

if(NOT (light_FOUND AND REDIS_SERVER AND OPENSSL AND TARGET http_server))
  set(needs "needs hiredis, libcurl, libuv, OpenSSL, SQLite, redis-server and the examples")
  if(SINEW_ALL_LIBRARIES)
    message(FATAL_ERROR "SINEW_ALL_LIBRARIES ${needs}")
  endif()
  add_test(NAME Hook.RealLibraries COMMAND ${CMAKE_COMMAND} -E echo ${needs})
  set_tests_properties(Hook.RealLibraries PROPERTIES SKIP_REGULAR_EXPRESSION needs)
  return()
endif()

add_library(light_libraries INTERFACE)
target_link_libraries(light_libraries INTERFACE sinew::hook PkgConfig::light)
target_compile_definitions(light_libraries INTERFACE HTTP_SERVER="$<TARGET_FILE:http_server>")
add_dependencies(light_libraries http_server)

set(light_sources harness.cpp hiredis_test.cpp libcurl_test.cpp libuv_test.cpp openssl_test.cpp
                  server.cpp sqlite_test.cpp)
list(TRANSFORM light_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
sinew_unity_test(libraries_test SOURCES ${light_sources} LIBRARIES light_libraries)
target_compile_definitions(libraries_test_settings INTERFACE SINEW_WORKERS=50)

if(SINEW_ALL_LIBRARIES)
  add_subdirectory(heavy)
endif()

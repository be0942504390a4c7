# Only `benchmarks` builds it, as Beast is slow to optimise.
find_package(OpenSSL QUIET)
if(OpenSSL_FOUND)
  add_executable(bench_http EXCLUDE_FROM_ALL server.cpp)
  target_compile_options(bench_http PRIVATE -O2)
  target_link_libraries(bench_http PRIVATE sinew::asio OpenSSL::SSL)
  add_dependencies(benchmarks bench_http)
endif()

find_package(benchmark REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context fiber)
find_package(Threads REQUIRED)

add_library(bench_common STATIC common/measure.cpp)
target_include_directories(bench_common PUBLIC common)

add_executable(bench_sinew
  ours/crowds.cpp
  ours/features.cpp
  ours/io.cpp
  ours/latency.cpp
  ours/main.cpp
  ours/messages.cpp
  ours/patterns.cpp
  ours/tasks.cpp)
target_link_libraries(bench_sinew PRIVATE bench_common sinew::scheduler benchmark::benchmark)

add_executable(bench_fiber fiber/fiber.cpp)
target_link_libraries(bench_fiber PRIVATE bench_common Boost::fiber Boost::context Threads::Threads)

add_executable(bench_floor floor/floor.cpp)
target_link_libraries(bench_floor PRIVATE bench_common Boost::context Threads::Threads)

add_custom_target(benchmarks DEPENDS bench_sinew bench_fiber bench_floor)

if(TARGET sinew_js)
  add_subdirectory(script)
endif()
add_subdirectory(compat)

add_executable(bench_libtask libtask.cpp)
target_link_libraries(bench_libtask PRIVATE bench_common sinew::libtask)

add_executable(bench_hook hook.cpp)
target_link_libraries(bench_hook PRIVATE bench_common sinew::hook)

add_executable(bench_threads threads.cpp)
target_link_libraries(bench_threads PRIVATE bench_common Threads::Threads)

add_dependencies(benchmarks bench_libtask bench_hook bench_threads)

# build_cost.py times the building of these, and weighs them.
add_link_options(-s)

add_executable(small_sinew EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/pipeline.cpp)
target_link_libraries(small_sinew PRIVATE sinew::main)

add_executable(small_fiber EXCLUDE_FROM_ALL fiber.cpp)
target_link_libraries(small_fiber PRIVATE Boost::fiber Boost::context Threads::Threads)

add_dependencies(benchmarks small_sinew small_fiber)

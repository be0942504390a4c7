add_library(bench_workloads STATIC workloads.cpp)
target_link_libraries(bench_workloads PUBLIC bench_common)

add_executable(bench_script grading.cpp maze.cpp ours.cpp)
target_link_libraries(bench_script PRIVATE bench_workloads sinew::serve benchmark::benchmark)
target_compile_definitions(bench_script PRIVATE
  SINEW_PROGRAM="$<TARGET_FILE:sinew_program>"
  SINEW_BENCH_WORLD="${CMAKE_CURRENT_SOURCE_DIR}/room.xml")
add_dependencies(bench_script sinew_program)
add_dependencies(benchmarks bench_script)

find_package(Qt5Script CONFIG QUIET)
if(Qt5Script_FOUND)
  add_executable(bench_qtscript qtscript.cpp)
  target_link_libraries(bench_qtscript PRIVATE bench_workloads Qt5::Script)
  add_dependencies(benchmarks bench_qtscript)
endif()

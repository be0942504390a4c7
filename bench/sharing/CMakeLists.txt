# In a usual build these are only compiled. They are linked in count_sharing.py's build.
add_library(bench_machine_objects OBJECT caches.cpp cores.cpp instrumentation.cpp system.cpp
                                         ../common/measure.cpp)
target_include_directories(bench_machine_objects PRIVATE ../common)
target_link_libraries(bench_machine_objects PUBLIC Boost::context)
set_target_properties(bench_machine_objects PROPERTIES
  UNINSTRUMENTED ON POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

add_library(bench_sharing_objects OBJECT main.cpp)
target_link_libraries(bench_sharing_objects PUBLIC bench_rows)

if(BENCH_INSTRUMENTED)
  add_library(bench_machine SHARED)
  target_link_libraries(bench_machine PRIVATE bench_machine_objects)
  # So that the simulator's small functions are inlined into those that each access calls.
  set_target_properties(bench_machine bench_machine_objects PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION ON)

  add_executable(bench_sharing)
  target_link_libraries(bench_sharing PRIVATE bench_machine bench_sharing_objects)
  target_link_options(bench_sharing PRIVATE -Wl,--wrap=_ZN5bench19compute_nanosecondsEi)
endif()

find_package(benchmark REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context fiber)
find_package(TBB CONFIG REQUIRED)
find_package(Threads REQUIRED)

# As a user's program is. The libraries keep their -O3.
add_compile_options($<$<CONFIG:Release>:-O2>)

add_library(bench_common STATIC common/measure.cpp)
target_include_directories(bench_common PUBLIC common)

add_library(bench_rows STATIC
  ours/apps/apps.cpp
  ours/apps/batcher.cpp
  ours/apps/build.cpp
  ours/apps/cache.cpp
  ours/apps/chat.cpp
  ours/apps/crawler.cpp
  ours/crowds.cpp
  ours/features.cpp
  ours/fork_join.cpp
  ours/io.cpp
  ours/latency.cpp
  ours/messages.cpp
  ours/ordinary.cpp
  ours/patterns.cpp
  ours/rows.cpp
  ours/services.cpp
  ours/stackless.cpp
  ours/tasks.cpp)
target_link_libraries(bench_rows PUBLIC bench_common sinew::scheduler)

add_executable(bench_sinew ours/main.cpp)
target_link_libraries(bench_sinew PRIVATE bench_rows benchmark::benchmark)

add_executable(bench_fiber fiber/fiber.cpp)
target_link_libraries(bench_fiber PRIVATE bench_common Boost::fiber Boost::context Threads::Threads)

add_executable(bench_tbb tbb/tbb.cpp)
target_link_libraries(bench_tbb PRIVATE bench_common TBB::tbb)

add_executable(bench_asio asio/asio.cpp)
target_link_libraries(bench_asio PRIVATE bench_common Boost::headers Threads::Threads)

add_executable(bench_floor floor/floor.cpp)
target_link_libraries(bench_floor PRIVATE bench_common Boost::context Threads::Threads)

add_custom_target(benchmarks DEPENDS bench_sinew bench_asio bench_fiber bench_floor bench_tbb)

if(TARGET sinew_js)
  add_subdirectory(script)
endif()
add_subdirectory(compat)
add_subdirectory(http)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(sharing)
endif()
add_subdirectory(small)

# bench_sinew again, from a second build of the libraries. Only `benchmarks` waits for that.
if(NOT BUILD_SHARED_LIBS)
  include(ExternalProject)
  ExternalProject_Add(bench_sharedlib
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    BINARY_DIR ${CMAKE_CURRENT_BINARY_DIR}/sharedlib
    CMAKE_ARGS --log-level=WARNING
               -DBUILD_SHARED_LIBS=ON -DSINEW_BENCHMARKS=ON
               -DSINEW_ROBOT=OFF -DSINEW_TESTS=OFF -DSINEW_EXAMPLES=OFF
               -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}
               -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
               -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
               -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}
               -DBoost_DIR=${Boost_DIR}
    BUILD_COMMAND ${CMAKE_COMMAND} --build <BINARY_DIR> --target bench_sinew
    BUILD_ALWAYS ON
    INSTALL_COMMAND ${CMAKE_COMMAND} -E create_symlink <BINARY_DIR>/bin/bench_sinew
                    $<TARGET_FILE_DIR:bench_sinew>/bench_sharedlib
    DEPENDS bench_sinew
    EXCLUDE_FROM_ALL ON)
  add_dependencies(benchmarks bench_sharedlib)
endif()

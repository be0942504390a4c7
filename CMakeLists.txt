cmake_minimum_required(VERSION 3.22)
project(sinew VERSION 0.1.0 LANGUAGES CXX ASM
        DESCRIPTION "Stackful coroutines and a robot runtime")

option(SINEW_ROBOT "Build the hardware and script layers" ON)
option(SINEW_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SINEW_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SINEW_BENCHMARKS "Build the benchmarks" OFF)
option(SINEW_WERROR "Treat warnings as errors" OFF)
set(SINEW_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(SinewTargets)

add_subdirectory(coro)
add_subdirectory(scheduler)

if(SINEW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

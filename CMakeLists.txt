cmake_minimum_required(VERSION 3.22)
project(sinew VERSION 0.2.0 LANGUAGES C CXX ASM
        DESCRIPTION "Stackful coroutines and a robot runtime")

if(PROJECT_IS_TOP_LEVEL)
  find_package(GTest CONFIG QUIET)
  set(tests_by_default ${GTest_FOUND})
endif()

# Inside another project, Sinew is by default the scheduler and nothing else.
option(SINEW_ROBOT "Build the hardware and script layers" ${PROJECT_IS_TOP_LEVEL})
option(SINEW_INSTALL "Install Sinew along with the project" ${PROJECT_IS_TOP_LEVEL})
option(SINEW_TESTS "Build the tests (by default, if GoogleTest is installed)" ${tests_by_default})
option(SINEW_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SINEW_BENCHMARKS "Build the benchmarks" OFF)
option(SINEW_WERROR "Treat warnings as errors" OFF)
option(SINEW_UNITY "Compile several files at a time; editors and linters need this off" ON)
option(SINEW_PRECOMPILE "Precompile the standard library's and GoogleTest's headers" OFF)
option(SINEW_QUICK_TESTS "Leave most tests unoptimised, which halves the time to build them" OFF)
set(SINEW_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(SinewTargets)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
if(SINEW_TESTS)
  enable_testing()
endif()

add_subdirectory(coro)
add_subdirectory(scheduler)

if(SINEW_ROBOT)
  find_package(QuickJS)
  add_subdirectory(hal)
  add_subdirectory(script)
endif()
# The robot's examples and tests use both the board and the simulator.
if(SINEW_ROBOT AND SINEW_BOARD AND SINEW_SIMULATOR)
  set(has_both_robots ON)
endif()

# From here on only programs that use the libraries. These checks come at every use of a member, and
# take much of the time that it takes to compile them.
if(SINEW_SANITIZE MATCHES undefined)
  add_compile_options(-fno-sanitize=null,alignment,vptr)
endif()

if(SINEW_EXAMPLES)
  add_subdirectory(examples)
  add_subdirectory(examples/libtask)
  if(has_both_robots)
    add_subdirectory(examples/robot)
  endif()
  if(TARGET sinew_js)
    add_subdirectory(examples/script)
  endif()
endif()

if(SINEW_BENCHMARKS)
  add_subdirectory(bench)
endif()

if(SINEW_TESTS)
  add_subdirectory(tests)
  add_subdirectory(tests/package)
  add_subdirectory(tests/docs)
  add_subdirectory(tests/lint)
endif()

if(SINEW_PRECOMPILE)
  include(SinewPrecompile)
endif()

if(SINEW_INSTALL)
  include(SinewPackage)
  include(SinewPkgConfig)
  if(PROJECT_IS_TOP_LEVEL)
    include(SinewDeb)
  endif()
endif()

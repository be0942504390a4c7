# What the package tests share. Each gets an empty folder outside the checkout, SCRATCH, and removes
# it if it passes.

cmake_minimum_required(VERSION 3.22)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(capture variable)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${output}" PARENT_SCOPE)
endfunction()

function(expect_output expected)
  capture(actual ${ARGN})
  if(NOT actual STREQUAL expected)
    message(FATAL_ERROR "${ARGN} printed\n${actual}instead of\n${expected}")
  endif()
endfunction()

function(configure source)
  file(REMOVE_RECURSE ${SCRATCH}/build)
  run(${CMAKE_COMMAND} -S ${source} -B ${SCRATCH}/build -G ${CMAKE_GENERATOR} --no-warn-unused-cli
      -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      -DBoost_DIR=${Boost_DIR} ${ARGN})
endfunction()

# As if on a machine that has Boost.Context, what is in SCRATCH, and no other library or header.
function(configure_bare source)
  foreach(kind INCLUDE LIBRARY PACKAGE)
    list(APPEND hiding -DCMAKE_FIND_ROOT_PATH_MODE_${kind}=ONLY)
  endforeach()
  configure(${source} -DCMAKE_FIND_ROOT_PATH=${SCRATCH} ${hiding}
            -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON -Dboost_context_DIR=${boost_context_DIR}
            -Dboost_headers_DIR=${boost_headers_DIR} ${ARGN})
endfunction()

# Runs a build of consumer/main.cpp, and sets `libraries` to the shared ones that it loads.
function(expect_consumer program)
  expect_output("sum: 5050\nerrno after a move: 33\nerror: from a task\n" ${program})
  capture(libraries ldd ${program})
  string(REGEX MATCHALL "\tlib[^.]+" libraries "${libraries}")
  list(TRANSFORM libraries REPLACE "^\tlib" "")
  if(BUILD_SHARED_LIBS AND NOT sinew_scheduler IN_LIST libraries)
    message(FATAL_ERROR "${program} does not load Sinew, only ${libraries}")
  endif()
  set(libraries ${libraries} PARENT_SCOPE)
endfunction()

capture(SCRATCH mktemp -d --tmpdir sinew-package.XXXXXX)
string(STRIP ${SCRATCH} SCRATCH)

# What the package tests share. Each starts with an empty SCRATCH, and removes it if it passes.

file(REMOVE_RECURSE ${SCRATCH})

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(expect_output expected)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE actual COMMAND_ERROR_IS_FATAL ANY)
  if(NOT actual STREQUAL expected)
    message(FATAL_ERROR "${ARGN} printed\n${actual}instead of\n${expected}")
  endif()
endfunction()

# Configures as if on a machine that has only the scheduler's dependencies.
function(configure_bare source)
  foreach(package benchmark CLI11 GTest nlohmann_json PkgConfig pugixml QuickJS)
    list(APPEND hidden -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON)
  endforeach()
  run(${CMAKE_COMMAND} -S ${source} -B ${SCRATCH}/build -G ${GENERATOR} --no-warn-unused-cli
      -DCMAKE_C_COMPILER=${C_COMPILER} -DCMAKE_CXX_COMPILER=${COMPILER}
      -DBoost_DIR=${BOOST_DIR} ${hidden} ${ARGN})
endfunction()

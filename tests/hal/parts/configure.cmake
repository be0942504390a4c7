# Configures SOURCE in BUILD with OPTIONS. Every search for a library leaves its result in the cache,
# so some result must match WANTED, and none may match UNWANTED.
cmake_minimum_required(VERSION 3.22)

file(REMOVE_RECURSE ${BUILD})
execute_process(COMMAND ${CMAKE_COMMAND} -S ${SOURCE} -B ${BUILD} ${OPTIONS}
                        -DSINEW_TESTS=OFF -DSINEW_EXAMPLES=OFF
                COMMAND_ERROR_IS_FATAL ANY)

file(STRINGS ${BUILD}/CMakeCache.txt wanted REGEX "^[^/#].*(${WANTED})")
file(STRINGS ${BUILD}/CMakeCache.txt unwanted REGEX "^[^/#].*(${UNWANTED})")
if(NOT wanted)
  message(FATAL_ERROR "the cache shows no search for ${WANTED}")
elseif(unwanted)
  message(FATAL_ERROR "these should not have been searched for: ${unwanted}")
endif()
file(REMOVE_RECURSE ${BUILD})

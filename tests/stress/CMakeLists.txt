add_executable(stress_test
  actor.cpp
  holdings.cpp
  main.cpp
  round.cpp
  verdict.cpp
  scenarios/channels.cpp
  scenarios/io.cpp
  scenarios/locks.cpp
  scenarios/parallel.cpp
  scenarios/tasks.cpp
  scenarios/time.cpp)
target_include_directories(stress_test PRIVATE ..)
target_link_libraries(stress_test PRIVATE sinew::scheduler)
sinew_compile_by_folder(stress_test)

# A few seconds in each build.
set(rounds 100)
if(SINEW_SANITIZE MATCHES thread)
  set(rounds 15)
elseif(SINEW_SANITIZE)
  set(rounds 50)
endif()

function(short_stress name seed disabled)
  add_test(NAME Stress.${name} COMMAND stress_test --seed ${seed} --rounds ${rounds})
  set_tests_properties(Stress.${name} PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS stress_test
    ENVIRONMENT "${disabled}" FAIL_REGULAR_EXPRESSION "sinew: ")
endfunction()

short_stress(ConservesEverything 1 "")
short_stress(ConservesEverythingOnAnOldKernel 1001 SINEW_DISABLE=membarrier,lasting-guards)

add_executable(specimen tools/specimen.cpp)
target_link_libraries(specimen PRIVATE sinew::scheduler)

find_program(Valgrind_EXECUTABLE valgrind)
if(Valgrind_EXECUTABLE AND Valgrind_INCLUDE_DIR AND NOT CMAKE_CROSSCOMPILING)
  set(valgrind ${Valgrind_EXECUTABLE})
endif()

sinew_test(tools_test SOURCES tools/tools_test.cpp)
target_compile_options(tools_test PRIVATE -O0)
target_compile_definitions(tools_test PRIVATE VALGRIND="${valgrind}"
  SPECIMEN="$<TARGET_FILE:specimen>" STRESS="$<TARGET_FILE:stress_test>")
add_dependencies(tools_test specimen stress_test)

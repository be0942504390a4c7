# Once is enough, since no build's flags matter to these.
find_program(ClangTidy_EXECUTABLE clang-tidy-22)
if(ClangTidy_EXECUTABLE AND NOT SINEW_SANITIZE)
  add_test(NAME Lint.FindsPlantedFaults COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/tidy_test.py)
  add_test(NAME Lint.FindsWrongIncludes COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
  set_tests_properties(Lint.FindsPlantedFaults Lint.FindsWrongIncludes PROPERTIES
    TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS lint)
endif()

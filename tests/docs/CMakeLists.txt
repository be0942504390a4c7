add_test(NAME Docs.ExcerptsMatchTheirFilesAndLinksResolve
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check_docs.py ${PROJECT_SOURCE_DIR})
add_test(NAME Docs.TheCheckFindsPlantedFaults
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check_docs_test.py)
add_test(NAME Docs.ThePerformancePageShowsTheRecordedFigures
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/bench
          python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/record_test.py)
get_directory_property(docs_tests TESTS)
set_tests_properties(${docs_tests} PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS docs)

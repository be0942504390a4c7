if(NOT SINEW_SANITIZE)
  add_test(NAME Mistakes.GiveShortCompilerErrors
    COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/mistakes_test.py ${PROJECT_SOURCE_DIR}
            ${CMAKE_CXX_COMPILER} "-I$<JOIN:$<TARGET_PROPERTY:sinew_scheduler,INCLUDE_DIRECTORIES>,;-I>"
            $<$<BOOL:${CMAKE_SYSROOT}>:--sysroot=${CMAKE_SYSROOT}>
    COMMAND_EXPAND_LISTS)
  set_tests_properties(Mistakes.GiveShortCompilerErrors PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT})
endif()

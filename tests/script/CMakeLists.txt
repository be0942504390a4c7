sinew_test(script_test SOURCES program_test.cpp LIBRARIES sinew::script)

if(TARGET sinew_js)
  sinew_test(js_test SOURCES js_api_test.cpp js_threads_test.cpp command_test.cpp
             LIBRARIES sinew::js)
  add_dependencies(js_test sinew_program)
  target_compile_definitions(js_test PRIVATE
    SINEW_PROGRAM="$<TARGET_FILE:sinew_program>"
    SINEW_ROBOT_EXAMPLES="${PROJECT_SOURCE_DIR}/examples/robot")
endif()

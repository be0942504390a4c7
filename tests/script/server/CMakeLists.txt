sinew_unity_test(serve_test
  SOURCES
    commands_test.cpp
    gamepad_test.cpp
    safety_test.cpp
    studio_test.cpp
  LIBRARIES sinew::serve sinew_mock_board)
add_dependencies(serve_test sinew_program)
target_compile_definitions(serve_test_settings INTERFACE
  SINEW_PROGRAM="$<TARGET_FILE:sinew_program>"
  SINEW_SOURCE="${PROJECT_SOURCE_DIR}")

sinew_test(command_test SOURCES command_test.cpp)
add_dependencies(command_test sinew_program)
target_compile_definitions(command_test PRIVATE
  SINEW_PROGRAM="$<TARGET_FILE:sinew_program>"
  SINEW_ROBOT_EXAMPLES="${PROJECT_SOURCE_DIR}/examples/robot")

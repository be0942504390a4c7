add_executable(robot_approach approach.cpp)
target_link_libraries(robot_approach PRIVATE sinew::hal sinew::main)

add_executable(robot_threads threads.cpp)
target_link_libraries(robot_threads PRIVATE sinew::script sinew::main)

if(SINEW_TESTS)
  add_test(NAME example.robot_approach COMMAND robot_approach)
  set_tests_properties(example.robot_approach PROPERTIES TIMEOUT 60
    PASS_REGULAR_EXPRESSION "^wall at 20 cm\none turn of the wheels later, at 38 cm\n$")
  add_test(NAME example.robot_threads COMMAND robot_threads)
  set_tests_properties(example.robot_threads PROPERTIES TIMEOUT 60
    PASS_REGULAR_EXPRESSION "^clear for 300 cm\n$")
endif()

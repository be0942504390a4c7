foreach(name approach follow_line guard solve_maze)
  add_executable(robot_${name} ${name}.cpp)
  target_link_libraries(robot_${name} PRIVATE sinew::hal sinew::main)
endforeach()

add_executable(robot_threads threads.cpp)
target_link_libraries(robot_threads PRIVATE sinew::script sinew::main)

set(worlds ${CMAKE_CURRENT_SOURCE_DIR}/worlds)

# robot_example_test(NAME EXPECTED COMMAND...) tests that the whole output matches EXPECTED.
function(robot_example_test name expected)
  if(SINEW_TESTS)
    add_test(NAME example.robot_${name} COMMAND ${ARGN})
    set_tests_properties(example.robot_${name} PROPERTIES
      TIMEOUT 60 PASS_REGULAR_EXPRESSION "^${expected}\n$")
  endif()
endfunction()

robot_example_test(approach "wall at 20 cm\none turn of the wheels later, at 38 cm" robot_approach)
robot_example_test(threads "clear for 300 cm" robot_threads)
robot_example_test(follow_line
  "One lap done after 6[0-9][0-9] cm\nstart: entered 2 times\nhalfway: entered 1 times"
  robot_follow_line ${worlds}/line.xml line.svg)
robot_example_test(solve_maze "52 moves, 0 collisions\nended in: finish"
  robot_solve_maze ${worlds}/maze.xml maze.png)
robot_example_test(guard.obstacle "obstacle at 20 cm" robot_guard ${worlds}/box.xml)
robot_example_test(guard.key "stopped by the key" robot_guard ${worlds}/box.xml ${worlds}/enter.txt)
robot_example_test(guard.timeout "nothing for 10 seconds" robot_guard)

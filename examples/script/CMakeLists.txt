add_executable(script_shell shell.cpp)
target_link_libraries(script_shell PRIVATE sinew::js)

if(SINEW_TESTS)
  add_test(NAME example.script_shell COMMAND script_shell)
  set_tests_properties(example.script_shell PROPERTIES TIMEOUT 60 PASS_REGULAR_EXPRESSION
    "^program 1 began\ndriving\nmotor at 60\nprogram 1 ended\nstopped, motor at 0\n2 \\+ 3 = 5\n$")
endif()

find_package(Qt5 QUIET COMPONENTS Core)
if(Qt5_FOUND)
  add_subdirectory(qt)
endif()

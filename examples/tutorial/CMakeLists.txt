# The two programs of docs/cpp/tutorial.md.
foreach(server echo_server chat_server)
  add_executable(${server} ${server}.cpp)
  target_link_libraries(${server} PRIVATE sinew::main)
endforeach()

if(SINEW_TESTS)
  add_test(NAME example.tutorial
    COMMAND python3 -B ${PROJECT_SOURCE_DIR}/tests/docs/tutorial_test.py
            $<TARGET_FILE:echo_server> $<TARGET_FILE:chat_server> ${CMAKE_CROSSCOMPILING_EMULATOR})
  set_tests_properties(example.tutorial PROPERTIES TIMEOUT 60)
endif()

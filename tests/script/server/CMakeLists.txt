sinew_unity_test(serve_test
  SOURCES
    commands_test.cpp
    gamepad_test.cpp
    safety_test.cpp
    start_screen_test.cpp
    studio_test.cpp
  LIBRARIES sinew::serve sinew_mock_board PkgConfig::SinewPacking)
add_dependencies(serve_test sinew_program)
target_compile_definitions(serve_test_settings INTERFACE
  SINEW_PROGRAM="$<TARGET_FILE:sinew_program>"
  SINEW_SOURCE="${PROJECT_SOURCE_DIR}")

# Once is enough, since no build's flags matter to it.
if(NOT SINEW_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME Installer.LeavesARobotThatBoots
           COMMAND python3 -B ${PROJECT_SOURCE_DIR}/tests/board/installer_test.py)
  set_tests_properties(Installer.LeavesARobotThatBoots PROPERTIES
    TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS installer)
endif()

add_subdirectory(mock)

find_package(pugixml CONFIG REQUIRED)
sinew_unity_test(board_test
  SOURCES attribute_test.cpp bus_test.cpp configuration_test.cpp conversion_test.cpp
          coprocessor_test.cpp manual_test.cpp media_test.cpp stopping_test.cpp stream_test.cpp
          worker_test.cpp
  LIBRARIES sinew_mock_board pugixml::pugixml)
set_target_properties(board_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(board_test_settings INTERFACE ${PROJECT_SOURCE_DIR}/hal/src)

add_executable(board_driver programs/driver.cpp)
target_link_libraries(board_driver PRIVATE sinew::hal sinew::main)
add_dependencies(board_test board_driver)
target_compile_definitions(board_test_settings INTERFACE
  BOARD_DRIVER="$<TARGET_FILE:board_driver>"
  SINEW_TRIK_SAMPLES="${SINEW_TRIK_SAMPLES}")

if(SINEW_EXAMPLES)
  add_dependencies(board_test robot_guard)
  target_compile_definitions(board_test_settings INTERFACE ROBOT_GUARD="$<TARGET_FILE:robot_guard>")
endif()

set(sources
  device_test.cpp
  display_test.cpp
  input_test.cpp
  meter_test.cpp
  report_test.cpp
  senses_test.cpp
  simulator_test.cpp
  world_test.cpp)
find_package(nlohmann_json CONFIG REQUIRED)
sinew_unity_test(hal_test SOURCES ${sources} LIBRARIES sinew::hal nlohmann_json::nlohmann_json)
target_compile_definitions(hal_test_settings INTERFACE
  SINEW_EXAMPLE_WORLDS="${PROJECT_SOURCE_DIR}/examples/robot/worlds"
  SINEW_STUDIO_WORLDS="${PROJECT_SOURCE_DIR}/../shared/data/trik")

if(SINEW_EXAMPLES)
  add_dependencies(hal_test robot_approach robot_follow_line)
  target_compile_definitions(hal_test_settings INTERFACE
    ROBOT_APPROACH="$<TARGET_FILE:robot_approach>"
    ROBOT_FOLLOW_LINE="$<TARGET_FILE:robot_follow_line>")
endif()

add_subdirectory(board)

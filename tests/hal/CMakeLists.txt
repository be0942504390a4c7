set(sources
  device/device_test.cpp
  device/display_test.cpp
  device/meter_test.cpp
  sim/input_test.cpp
  sim/project_test.cpp
  sim/readings_test.cpp
  sim/replay_test.cpp
  sim/report_test.cpp
  sim/rules_test.cpp
  sim/simulator_test.cpp
  sim/world_test.cpp
  text_test.cpp)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SinewPacking REQUIRED IMPORTED_TARGET GLOBAL minizip zlib)
sinew_unity_test(hal_test SOURCES ${sources}
  LIBRARIES sinew::hal nlohmann_json::nlohmann_json PkgConfig::SinewPacking)
set_target_properties(hal_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(hal_test_settings INTERFACE
  SINEW_EXAMPLE_WORLDS="${PROJECT_SOURCE_DIR}/examples/robot/worlds"
  SINEW_TRIK_SAMPLES="${SINEW_TRIK_SAMPLES}")

if(SINEW_EXAMPLES)
  add_dependencies(hal_test robot_approach robot_follow_line)
  target_compile_definitions(hal_test_settings INTERFACE
    ROBOT_APPROACH="$<TARGET_FILE:robot_approach>"
    ROBOT_FOLLOW_LINE="$<TARGET_FILE:robot_follow_line>")
endif()

if(SINEW_SANITIZE MATCHES fuzzer)  # see sim/fuzz.sh
  add_executable(fuzz_field sim/fuzz_field.cpp)
  target_link_libraries(fuzz_field PRIVATE sinew::hal -fsanitize=fuzzer)
else()
  add_library(fuzz_field OBJECT EXCLUDE_FROM_ALL sim/fuzz_field.cpp)  # for the linter
  target_link_libraries(fuzz_field PRIVATE sinew::hal)
endif()

add_subdirectory(board)
add_subdirectory(net)
add_subdirectory(parts)

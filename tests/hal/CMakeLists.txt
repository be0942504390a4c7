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
add_library(hal_test_settings INTERFACE)
target_link_libraries(hal_test_settings INTERFACE sinew::hal nlohmann_json::nlohmann_json)
target_compile_definitions(hal_test_settings INTERFACE
  SINEW_EXAMPLE_WORLDS="${PROJECT_SOURCE_DIR}/examples/robot/worlds"
  SINEW_STUDIO_WORLDS="${PROJECT_SOURCE_DIR}/../shared/data/trik")
sinew_test(hal_test SOURCES ${sources} LIBRARIES hal_test_settings)

# Compiling the files together takes half the time. The second target is never built: it gives
# editors and clang-tidy a compile command for each file.
set_target_properties(hal_test PROPERTIES UNITY_BUILD ON)
add_library(hal_test_files OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(hal_test_files PRIVATE sinew_test_support hal_test_settings)

add_subdirectory(board)

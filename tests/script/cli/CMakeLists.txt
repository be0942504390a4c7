add_library(command_paths INTERFACE)
target_compile_definitions(command_paths INTERFACE
  SINEW_PROGRAM="$<TARGET_FILE:sinew_program>"
  SINEW_ROBOT_EXAMPLES="${PROJECT_SOURCE_DIR}/examples/robot"
  SINEW_TRIK_SAMPLES="${SINEW_TRIK_SAMPLES}")

find_package(nlohmann_json CONFIG REQUIRED)
sinew_unity_test(command_test
  SOURCES command_test.cpp examples_test.cpp grade_test.cpp options_test.cpp terminal_test.cpp
  LIBRARIES command_paths nlohmann_json::nlohmann_json PkgConfig::SinewPacking)
add_dependencies(command_test sinew_program)

find_package(CLI11 CONFIG REQUIRED)
add_executable(sinew_program main.cpp run.cpp)
set_target_properties(sinew_program PROPERTIES
  OUTPUT_NAME sinew
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(sinew_program PRIVATE ..)
target_compile_definitions(sinew_program PRIVATE SINEW_VERSION="${PROJECT_VERSION}")
target_link_libraries(sinew_program PRIVATE sinew::js CLI11::CLI11)
install(TARGETS sinew_program)

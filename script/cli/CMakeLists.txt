find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_library(SinewEdit_LIBRARY edit REQUIRED)

set(sources console.cpp grade.cpp grade_files.cpp idle_memory.cpp line_editor.cpp marks.cpp
            network.cpp program_run.cpp repl.cpp result_files.cpp run.cpp run_environment.cpp
            run_for_grading.cpp terminal_keys.cpp)
add_executable(sinew_program main.cpp ${sources})
set_target_properties(sinew_program PROPERTIES
  OUTPUT_NAME sinew
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  UNITY_BUILD ${SINEW_UNITY}
  UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP commands)
target_compile_definitions(sinew_program PRIVATE SINEW_VERSION="${PROJECT_VERSION}")
target_link_libraries(sinew_program
  PRIVATE sinew::serve CLI11::CLI11 nlohmann_json::nlohmann_json ${SinewEdit_LIBRARY})
target_link_libraries(sinew_program PRIVATE sinew::trace)

find_package(CLI11 CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_library(SinewEdit_LIBRARY edit REQUIRED)

set(sources console.cpp line_editor.cpp network.cpp repl.cpp run.cpp stage.cpp terminal_keys.cpp)
add_executable(sinew_program main.cpp ${sources})
set_target_properties(sinew_program PROPERTIES
  OUTPUT_NAME sinew
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  UNITY_BUILD ON
  UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP commands)
target_include_directories(sinew_program PRIVATE ..)
target_compile_definitions(sinew_program PRIVATE SINEW_VERSION="${PROJECT_VERSION}")
target_link_libraries(sinew_program
  PRIVATE sinew::serve CLI11::CLI11 pugixml::pugixml ${SinewEdit_LIBRARY})
target_link_libraries(sinew_program PRIVATE sinew::trace)
install(TARGETS sinew_program)

# This is never built: it gives editors and clang-tidy a compile command for each file.
add_library(sinew_program_files OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(sinew_program_files PRIVATE sinew::serve pugixml::pugixml)
target_include_directories(sinew_program_files PRIVATE ..)

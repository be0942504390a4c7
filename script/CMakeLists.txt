sinew_library(script
  src/threads/outcome.cpp
  src/threads/program.cpp
  src/threads/roster.cpp
  src/threads/thread.cpp)
target_link_libraries(sinew_script PUBLIC sinew::hal)

if(NOT QuickJS_FOUND)
  return()
endif()

sinew_library(js
  src/api/brick.cpp
  src/api/globals.cpp
  src/api/print.cpp
  src/api/threading.cpp
  src/engine/arena.cpp
  src/engine/copy.cpp
  src/engine/engine.cpp
  src/engine/host.cpp
  src/js/editor.cpp
  src/js/errors.cpp
  src/js/marks.cpp
  src/js/session.cpp
  src/js/source.cpp)
target_link_libraries(sinew_js PUBLIC sinew::script PRIVATE QuickJS::QuickJS)

find_package(CLI11 CONFIG REQUIRED)
add_executable(sinew_program src/cli/main.cpp src/cli/run.cpp src/cli/supervisor.cpp)
set_target_properties(sinew_program PROPERTIES
  OUTPUT_NAME sinew
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(sinew_program PRIVATE src)
target_compile_definitions(sinew_program PRIVATE SINEW_VERSION="${PROJECT_VERSION}")
target_link_libraries(sinew_program PRIVATE sinew::js CLI11::CLI11)
install(TARGETS sinew_program)

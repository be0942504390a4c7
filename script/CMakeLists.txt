sinew_library(script
  src/runner/herald.cpp
  src/runner/panel.cpp
  src/runner/runner.cpp
  src/signals/datum.cpp
  src/signals/handlers.cpp
  src/signals/thread_signals.cpp
  src/signals/timer.cpp
  src/threads/outcome.cpp
  src/threads/program.cpp
  src/threads/roster.cpp
  src/threads/thread.cpp)
target_link_libraries(sinew_script PUBLIC sinew::hal)
sinew_compile_by_folder(sinew_script)

if(NOT QuickJS_FOUND)
  return()
endif()

sinew_library(js
  src/api/binding.cpp
  src/api/constants.cpp
  src/api/files.cpp
  src/api/globals.cpp
  src/api/language.cpp
  src/api/print.cpp
  src/api/script.cpp
  src/api/system.cpp
  src/api/threading.cpp
  src/engine/arena.cpp
  src/engine/convert.cpp
  src/engine/copy_reader.cpp
  src/engine/copy_writer.cpp
  src/engine/engine.cpp
  src/engine/host.cpp
  src/engine/merge.cpp
  src/engine/preemption.cpp
  src/engine/stack_meter.cpp
  src/engine/value.cpp
  src/session/call_text.cpp
  src/session/connections.cpp
  src/session/definition_pass.cpp
  src/session/errors.cpp
  src/session/javascript.cpp
  src/session/pace.cpp
  src/session/session.cpp
  src/session/shared.cpp
  src/session/top_level.cpp
  src/source/dialect.cpp
  src/source/editor.cpp
  src/source/guesses.cpp
  src/source/marks.cpp
  src/source/scanner.cpp
  src/source/source.cpp
  src/source/thread_code.cpp
  src/source/utf8.cpp)
target_link_libraries(sinew_js PUBLIC sinew::script PRIVATE QuickJS::QuickJS rt)
include(engine_imports.cmake)

add_subdirectory(src/brick)
sinew_compile_by_folder(sinew_js)
include(src/serve/CMakeLists.txt)
add_subdirectory(src/cli)

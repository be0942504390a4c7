# Compiles each folder of a library's sources so far as one file, which takes a third of the time.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # Never built: it gives editors and clang-tidy a compile command for each file.
  add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target}_files PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_link_libraries(${target}_files PRIVATE $<TARGET_PROPERTY:${target},LINK_LIBRARIES>)
endfunction()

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
compile_by_folder(sinew_script)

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
  src/engine/copy.cpp
  src/engine/engine.cpp
  src/engine/host.cpp
  src/engine/preemption.cpp
  src/engine/stack_meter.cpp
  src/engine/value.cpp
  src/js/call_text.cpp
  src/js/connections.cpp
  src/js/editor.cpp
  src/js/errors.cpp
  src/js/guesses.cpp
  src/js/javascript.cpp
  src/js/marks.cpp
  src/js/pace.cpp
  src/js/session.cpp
  src/js/shared.cpp
  src/js/source.cpp
  src/js/top_level.cpp)
target_link_libraries(sinew_js PUBLIC sinew::script PRIVATE QuickJS::QuickJS rt)
compile_by_folder(sinew_js)

add_subdirectory(src/brick)
include(src/serve/CMakeLists.txt)
add_subdirectory(src/cli)

# Each folder uses only those before it: runtime, api, js, server, cli. Private headers are included
# by their path from here.
include_directories(.)

sinew_library(script
  runtime/datum.cpp
  runtime/front_panel.cpp
  runtime/handlers.cpp
  runtime/observer_dispatcher.cpp
  runtime/outcome.cpp
  runtime/program.cpp
  runtime/runner.cpp
  runtime/thread.cpp
  runtime/thread_table.cpp
  runtime/timer.cpp)
target_link_libraries(sinew_script PUBLIC sinew::hal)

# The binding tables are compiled only if there is a language to use them. They belong to this
# target, which cannot see QuickJS's header, so that they cannot come to depend on an engine.
set(has_javascript OFF)
if(QuickJS_FOUND AND SINEW_BOARD AND SINEW_SIMULATOR)
  set(has_javascript ON)
  target_sources(sinew_script PRIVATE
    api/caller.cpp
    api/files.cpp
    api/globals.cpp
    api/program_state.cpp
    api/script.cpp
    api/system.cpp
    api/threading.cpp
    api/time_slicer.cpp
    api/brick/brick.cpp
    api/brick/camera.cpp
    api/brick/controls.cpp
    api/brick/devices.cpp
    api/brick/display.cpp
    api/brick/event_device.cpp
    api/brick/fifo.cpp
    api/brick/i2c.cpp
    api/brick/mailbox.cpp
    api/brick/outputs.cpp
    api/brick/sensors.cpp)
endif()
sinew_compile_by_folder(sinew_script)

if(NOT has_javascript)
  return()
endif()

sinew_library(js
  js/builtins/globals.cpp
  js/builtins/language.cpp
  js/builtins/lazy_globals.cpp
  js/builtins/print.cpp
  js/engine/arena.cpp
  js/engine/convert.cpp
  js/engine/copy_reader.cpp
  js/engine/copy_writer.cpp
  js/engine/engine.cpp
  js/engine/host_objects.cpp
  js/engine/merge.cpp
  js/engine/preemption.cpp
  js/engine/stack_meter.cpp
  js/engine/value.cpp
  js/source/candidate_edits.cpp
  js/source/dialect.cpp
  js/source/editor.cpp
  js/source/instrumentation.cpp
  js/source/scanner.cpp
  js/source/source.cpp
  js/source/thread_code.cpp
  js/thread/connections.cpp
  js/thread/definition_pass.cpp
  js/thread/entry_points.cpp
  js/thread/error_reporter.cpp
  js/thread/event_loop.cpp
  js/thread/host_call.cpp
  js/thread/interpreter.cpp
  js/thread/loaded_program.cpp
  js/thread/top_level.cpp
  js/thread/trace.cpp)
target_link_libraries(sinew_js PUBLIC sinew::script PRIVATE QuickJS::QuickJS rt)
include(js/engine_imports.cmake)
sinew_compile_by_folder(sinew_js)
include(server/CMakeLists.txt)
add_subdirectory(cli)

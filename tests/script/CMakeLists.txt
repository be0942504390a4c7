sinew_unity_test(script_test LIBRARIES sinew::script SOURCES
  runtime/program_test.cpp
  runtime/runner_test.cpp
  runtime/signal_test.cpp)

if(TARGET sinew_js)
  add_library(js_internals INTERFACE)
  target_link_libraries(js_internals INTERFACE sinew::js QuickJS::QuickJS)
  target_include_directories(js_internals INTERFACE ${PROJECT_SOURCE_DIR}/script)
  sinew_unity_test(js_test LIBRARIES js_internals SOURCES
    api/system_test.cpp
    js/dialect_test.cpp
    js/globals_test.cpp
    js/habits_test.cpp
    js/limits_test.cpp
    js/memory_test.cpp
    js/new_thread_test.cpp
    js/report_test.cpp
    js/runner_test.cpp
    js/signals_test.cpp
    js/source_test.cpp
    js/text_test.cpp
    js/threads_test.cpp)
  add_subdirectory(cli)
  sinew_unity_test(brick_test SOURCES api/board_test.cpp api/devices_test.cpp api/studio_test.cpp
                   LIBRARIES command_paths sinew::js sinew_mock_board)
  add_dependencies(brick_test sinew_program)
  add_subdirectory(server)
endif()

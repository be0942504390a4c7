sinew_unity_test(script_test SOURCES program_test.cpp runner_test.cpp signal_test.cpp
                 LIBRARIES sinew::script)

if(TARGET sinew_js)
  add_library(js_internals INTERFACE)
  target_link_libraries(js_internals INTERFACE sinew::js QuickJS::QuickJS)
  target_include_directories(js_internals INTERFACE ${PROJECT_SOURCE_DIR}/script/src)
  sinew_unity_test(js_test LIBRARIES js_internals SOURCES
    js_api_test.cpp
    js_dialect_test.cpp
    js_habits_test.cpp
    js_limits_test.cpp
    js_memory_test.cpp
    js_new_thread_test.cpp
    js_report_test.cpp
    js_runner_test.cpp
    js_signals_test.cpp
    js_source_test.cpp
    js_system_test.cpp
    js_text_test.cpp
    js_threads_test.cpp)
  add_subdirectory(cli)
  add_subdirectory(serve)
endif()

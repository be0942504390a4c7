# Compiling the files together takes half the time. The second target is never built: it gives
# editors and clang-tidy a compile command for each file.
function(script_test name library)
  sinew_test(${name} SOURCES ${ARGN} LIBRARIES ${library})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_library(${name}_files OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name}_files PRIVATE sinew_test_support ${library})
endfunction()

script_test(script_test sinew::script program_test.cpp runner_test.cpp signal_test.cpp)

if(TARGET sinew_js)
  add_library(js_internals INTERFACE)
  target_link_libraries(js_internals INTERFACE sinew::js QuickJS::QuickJS)
  target_include_directories(js_internals INTERFACE ${PROJECT_SOURCE_DIR}/script/src)
  script_test(js_test js_internals
    js_api_test.cpp
    js_habits_test.cpp
    js_limits_test.cpp
    js_runner_test.cpp
    js_signals_test.cpp
    js_system_test.cpp
    js_threads_test.cpp)
  add_subdirectory(cli)
endif()

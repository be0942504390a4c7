sinew_unity_test(dump_test SOURCES dump_test.cpp fatal_test.cpp listener_test.cpp names_test.cpp)
target_include_directories(dump_test_settings INTERFACE ${PROJECT_SOURCE_DIR}/scheduler/src)
if(TARGET sinew_trace)
  target_link_libraries(dump_test_settings INTERFACE sinew::trace)
  target_compile_definitions(dump_test_settings INTERFACE HAS_TRACE)
endif()

# One failing program, compiled in several ways.
function(failing_program name)
  add_executable(${name} failures.cpp)
  target_link_libraries(${name} PRIVATE sinew::main)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS ${lints})
  add_dependencies(dump_test ${name})
  set(programs ${programs} "\"$<TARGET_FILE:${name}>\"" PARENT_SCOPE)
endfunction()

set(lints ON)
failing_program(failures_unoptimised -O0 -g)
set(lints OFF)
if(NOT SINEW_SANITIZE)
  failing_program(failures_with_lto -O2 -g -flto=auto)
  failing_program(failures_without_debug_information -O2 -g0)
endif()
# The first again, with the hooks, under which each task has thread state of its own.
add_executable(failures_with_hooks $<TARGET_OBJECTS:failures_unoptimised>)
target_link_libraries(failures_with_hooks PRIVATE sinew::main sinew::hook)
add_dependencies(failures_with_hooks failures_unoptimised)
add_dependencies(dump_test failures_with_hooks)

list(JOIN programs , programs)
target_compile_definitions(dump_test_settings INTERFACE FAILING_PROGRAMS=${programs}
  HOOKED_PROGRAM="$<TARGET_FILE:failures_with_hooks>"
  GDB_SCRIPT="${PROJECT_SOURCE_DIR}/scheduler/gdb/sinew-gdb.py"
  TRACE_CHECKER="${CMAKE_CURRENT_SOURCE_DIR}/check_trace.py"
  HAS_SYMBOLS=$<BOOL:${LibBacktrace_LIBRARY}>)

sinew_test_without(lasting-guards dump_test "Dump.Traces*:Dump.Disturbs*:Fatal.ADeadlockNames*")

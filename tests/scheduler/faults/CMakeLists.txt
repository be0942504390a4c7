sinew_unity_test(faults_test SOURCES cpu_quota_test.cpp exhaustion_test.cpp hazard_test.cpp)
target_include_directories(faults_test_settings INTERFACE ${PROJECT_SOURCE_DIR}/scheduler/src)
target_compile_definitions(faults_test_settings INTERFACE
  COMPILER="${CMAKE_CXX_COMPILER}" JUMP_SOURCE="${PROJECT_SOURCE_DIR}/coro/src/context/jump.S")

# Builds a program that the tests run, and defines NAME, in capitals, as its path.
function(fault_program name)
  add_executable(${name} ${ARGN} ${name}.cpp)
  target_include_directories(${name} PRIVATE ../..)
  target_link_libraries(${name} PRIVATE sinew::scheduler)
  string(TOUPPER ${name} macro)
  target_compile_definitions(faults_test_settings INTERFACE ${macro}="$<TARGET_FILE:${name}>")
  add_dependencies(faults_test ${name})
endfunction()

fault_program(hazards)
if(NOT SINEW_SANITIZE)
  fault_program(crowd)
  fault_program(shortage cap.cpp)
  # With a copy of errno's accessor, so that the optimiser sees into it however Sinew was built.
  target_sources(hazards PRIVATE ${PROJECT_SOURCE_DIR}/coro/src/context/context.cpp)
  target_include_directories(hazards PRIVATE ${PROJECT_SOURCE_DIR}/coro/src)
  target_compile_options(hazards PRIVATE -O2 -flto=auto)
  target_link_options(hazards PRIVATE -O2 -flto=auto)
endif()

# The reason is in <sinew/coro/lasting.hpp>.
add_test(NAME Fork.CanFindNoStaticHalfMade COMMAND ${CMAKE_NM} --undefined-only
  $<TARGET_FILE:sinew_coro> $<TARGET_FILE:sinew_scheduler> $<TARGET_FILE:sinew_hook>)
set_tests_properties(Fork.CanFindNoStaticHalfMade PROPERTIES
  PASS_REGULAR_EXPRESSION atfork FAIL_REGULAR_EXPRESSION "U __cxa_guard_acquire" LABELS faults_test)

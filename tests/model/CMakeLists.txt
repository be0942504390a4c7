# README.md says how the parts fit together.

find_path(Relacy_INCLUDE_DIR relacy/context.hpp)
find_package(Python3 3.10 COMPONENTS Interpreter QUIET)
if(NOT Relacy_INCLUDE_DIR OR NOT Python3_FOUND OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU
   OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR CMAKE_CROSSCOMPILING OR BUILD_SHARED_LIBS)
  add_test(NAME model COMMAND ${CMAKE_COMMAND} -E echo
           "skipped: needs Relacy, Python, and a static, native, 64-bit build with GCC")
  set_tests_properties(model PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(copy ${CMAKE_CURRENT_BINARY_DIR}/copy)
set(prepare ${Python3_EXECUTABLE} -B ${here}/prepare.py)
set(checks checks/handover.cpp checks/lock.cpp checks/shutdown.cpp checks/sleep.cpp
           checks/consolidation.cpp checks/fork_join.cpp checks/pause.cpp checks/wait.cpp)

file(GLOB_RECURSE originals ${PROJECT_SOURCE_DIR}/coro/*pp ${PROJECT_SOURCE_DIR}/scheduler/*pp)
add_custom_command(OUTPUT ${copy}/subject.cpp
  COMMAND ${prepare} ${PROJECT_SOURCE_DIR} ${copy}
  DEPENDS prepare.py mutants.py ${originals})

# The code under check, with a C++ library of its own. The linker takes the first definition of
# each function, so the order is: stand-ins, instrumented copies, the ordinary libraries.
add_library(model_subject_test SHARED
  ${checks} system/libc.cpp system/stand_ins.cpp system/kernel.cpp ${copy}/subject.cpp)
target_include_directories(model_subject_test PRIVATE
  ${here} ${copy}/coro/include ${copy}/coro/src ${copy}/scheduler/include ${copy}/scheduler/src
  ${PROJECT_SOURCE_DIR}/coro/src ${PROJECT_SOURCE_DIR}/scheduler/src)
target_include_directories(model_subject_test SYSTEM PRIVATE ${ConcurrentQueue_INCLUDE_DIR})
target_compile_options(model_subject_test PRIVATE -include ${here}/model.hpp -Og -g1
  -fsanitize=thread -U__SANITIZE_THREAD__ --param=tsan-instrument-func-entry-exit=0 -Wno-tsan
  -Wno-unknown-warning-option -Wno-unused-command-line-argument)  # for clang-tidy
set_source_files_properties(system/kernel.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
set_source_files_properties(${copy}/subject.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)
target_link_libraries(model_subject_test PRIVATE sinew::scheduler)
target_link_options(model_subject_test PRIVATE -static-libstdc++
  LINKER:--version-script=${here}/exports.map,--allow-multiple-definition,-z,norelro)

add_executable(model_test engine/main.cpp engine/memory.cpp engine/threads.cpp)
target_include_directories(model_test PRIVATE ${here})
target_include_directories(model_test SYSTEM PRIVATE ${Relacy_INCLUDE_DIR})
# Relacy changes fibers by longjmp(), which a fortified C library refuses.
target_compile_options(model_test PRIVATE -O2 -U_FORTIFY_SOURCE)
target_link_libraries(model_test PRIVATE model_subject_test)
target_link_options(model_test PRIVATE LINKER:--no-as-needed)

set_target_properties(model_test model_subject_test PROPERTIES
  UNITY_BUILD ${SINEW_UNITY} UNITY_BUILD_BATCH_SIZE 0)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS mutants.py ${checks})
foreach(source IN LISTS checks)
  file(STRINGS ${source} definitions REGEX "^MODEL_CHECK")
  foreach(definition IN LISTS definitions)
    string(REGEX MATCH "[a-z_]+," check ${definition})
    string(REPLACE "," "" check ${check})
    add_test(NAME model.${check} COMMAND model_test ${check})
  endforeach()
endforeach()

execute_process(COMMAND ${prepare} OUTPUT_VARIABLE mutants OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
foreach(mutant IN LISTS mutants)
  string(REPLACE "." ";--mutant;" arguments ${mutant})
  add_test(NAME model.${mutant} COMMAND model_test ${arguments})
endforeach()

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS model_test)

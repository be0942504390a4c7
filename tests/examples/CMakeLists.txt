# Tests of the examples that need other programs. Those must run on the machine that builds.
if(CMAKE_CROSSCOMPILING OR NOT SINEW_EXAMPLES)
  return()
endif()

# The system's Python comes first, as it has the distribution's `websockets` package.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin)
execute_process(COMMAND ${SYSTEM_PYTHON} -c "import websockets" RESULT_VARIABLE lacks_websockets
                ERROR_QUIET)
file(GLOB debian_postgres_folders /usr/lib/postgresql/*/bin)
find_program(POSTGRES postgres HINTS ${debian_postgres_folders})
set(python ${CMAKE_COMMAND} -E env EXAMPLES=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} POSTGRES=${POSTGRES}
           ${SYSTEM_PYTHON} -B)

function(example_test name file)
  add_test(NAME example.${name} COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${ARGN})
  set_tests_properties(example.${name} PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT})
endfunction()

function(skipped_test name needs)
  add_test(NAME example.${name} COMMAND ${CMAKE_COMMAND} -E echo "needs ${needs}")
  set_tests_properties(example.${name} PROPERTIES SKIP_REGULAR_EXPRESSION needs)
endfunction()

if(TARGET https_service AND NOT lacks_websockets)
  if(NOT SINEW_SANITIZE)
    foreach(suite Requests Draining Chat Client)
      example_test(https.${suite} https_test.py ${suite})
    endforeach()
  endif()
  add_custom_target(soak ${python} ${CMAKE_CURRENT_SOURCE_DIR}/soak_test.py USES_TERMINAL)
  add_dependencies(soak https_service)
else()
  skipped_test(https "OpenSSL, hiredis and Python's websockets")
endif()

if(TARGET postgres_pool AND POSTGRES)
  example_test(postgres_pool postgres_test.py)
elseif(NOT SINEW_SANITIZE)
  skipped_test(postgres_pool "libpq and PostgreSQL")
endif()

if(TARGET qt_robot_shell AND SINEW_SANITIZE MATCHES thread)
  skipped_test(qt_shell "a Qt whose locks ThreadSanitizer can see")
elseif(TARGET qt_robot_shell)
  find_package(Qt5 REQUIRED COMPONENTS Core)
  sinew_test(qt_shell_test SOURCES qt_shell_test.cpp LIBRARIES qt_robot_shell)
elseif(TARGET sinew_js)
  skipped_test(qt_host "Qt 5")
endif()

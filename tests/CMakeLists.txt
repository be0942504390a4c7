find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Only there to end a hang: the slowest test takes a few seconds under a sanitizer.
set(SINEW_TEST_TIMEOUT 120 CACHE STRING "Seconds after which ctest ends a test")
set(SINEW_TRIK_SAMPLES ${PROJECT_BINARY_DIR}/trik-samples CACHE PATH
    "A folder of TRIK's own worlds, projects and configuration. Without it, three tests are skipped")

if(CMAKE_CROSSCOMPILING_EMULATOR)
  add_subdirectory(cross)
  link_libraries(sinew_emulated)
  add_compile_definitions(SINEW_TEST_EMULATED)
endif()
add_subdirectory(support)

# sinew_test(NAME SOURCES ... LIBRARIES ...) builds the GoogleTest program NAME, with support/ and
# its main(), and registers each of its tests with ctest.
function(sinew_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE sinew_test_support ${arg_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT ${SINEW_TEST_TIMEOUT}
                       PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS ${name})
endfunction()

# sinew_unity_test() is sinew_test() with the sources compiled together, which takes half the time.
# Put their definitions on the interface library NAME_settings.
function(sinew_unity_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name}_settings INTERFACE)
  target_link_libraries(${name}_settings INTERFACE ${arg_LIBRARIES})
  sinew_test(${name} SOURCES ${arg_SOURCES} LIBRARIES ${name}_settings)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${SINEW_UNITY} UNITY_BUILD_BATCH_SIZE 9)
endfunction()

# sinew_test_without(FEATURES NAME FILTER) runs those of NAME's tests that match a GoogleTest filter
# once more, with SINEW_DISABLE=FEATURES forcing the fallbacks for older kernels.
function(sinew_test_without features name filter)
  add_test(NAME ${name}.without.${features} COMMAND ${name} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name}.without.${features} PROPERTIES
    ENVIRONMENT SINEW_DISABLE=${features} TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS ${name})
endfunction()

add_subdirectory(coro)
if(SINEW_QUICK_TESTS)
  add_compile_options(-O0)
endif()
add_subdirectory(scheduler)
add_subdirectory(examples)
add_subdirectory(libraries)
add_subdirectory(stress)
if(NOT SINEW_SANITIZE)
  add_subdirectory(model)
endif()

if(has_both_robots)
  # These test compiled libraries, so optimising the tests themselves would only take time.
  add_compile_options(-O0)
  add_subdirectory(hal)
  add_subdirectory(script)
endif()

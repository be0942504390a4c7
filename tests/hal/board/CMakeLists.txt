add_subdirectory(mock)

set(sources
  attribute_test.cpp
  bus_test.cpp
  configuration_test.cpp
  conversion_test.cpp
  coprocessor_test.cpp
  manual_test.cpp
  media_test.cpp
  stopping_test.cpp
  stream_test.cpp
  worker_test.cpp)

add_executable(board_driver programs/driver.cpp)
target_link_libraries(board_driver PRIVATE sinew::hal sinew::main)

add_library(board_test_setup INTERFACE)
target_link_libraries(board_test_setup INTERFACE sinew_mock_board pugixml::pugixml)
target_include_directories(board_test_setup INTERFACE ${PROJECT_SOURCE_DIR}/hal/src)
target_compile_definitions(board_test_setup INTERFACE
  BOARD_DRIVER="$<TARGET_FILE:board_driver>"
  SINEW_STOCK_CONFIG="${PROJECT_SOURCE_DIR}/../shared/data/trik")

find_package(pugixml CONFIG REQUIRED)
sinew_test(board_test SOURCES ${sources} LIBRARIES board_test_setup)
add_dependencies(board_test board_driver)
if(TARGET robot_guard)
  target_compile_definitions(board_test_setup INTERFACE ROBOT_GUARD="$<TARGET_FILE:robot_guard>")
  add_dependencies(board_test robot_guard)
endif()

# One compilation, and a target that is never built to give each file a compile command.
set_target_properties(board_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_library(board_test_files OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(board_test_files PRIVATE sinew_test_support board_test_setup)

sinew_unity_test(io_test
  SOURCES blocking_pool_test.cpp buffered_reader_test.cpp descriptor_test.cpp file_test.cpp
          pool_expiry_test.cpp process_test.cpp proxy_test.cpp reactor_test.cpp server_test.cpp
          socket_setup_test.cpp socket_test.cpp transfer_test.cpp)
set_target_properties(io_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
if(TARGET tcp_proxy)
  target_compile_definitions(io_test_settings INTERFACE TCP_PROXY="$<TARGET_FILE:tcp_proxy>")
  add_dependencies(io_test tcp_proxy)
endif()

add_executable(broken_pipes broken_pipes.cpp)
target_link_libraries(broken_pipes PRIVATE sinew::main)
target_compile_definitions(io_test_settings INTERFACE BROKEN_PIPES="$<TARGET_FILE:broken_pipes>")
add_dependencies(io_test broken_pipes)

# For the tests of HTTP clients.
add_executable(http_server IMPORTED GLOBAL)
set_target_properties(http_server PROPERTIES
  IMPORTED_LOCATION ${CMAKE_CURRENT_SOURCE_DIR}/http_server.py)

sinew_test_without(file-nowait,pidfd io_test "Child.*:File.*:SendFile.*")

sinew_unity_test(io_test
  SOURCES buffered_reader_test.cpp descriptor_test.cpp file_test.cpp process_test.cpp
          reactor_test.cpp server_test.cpp socket_test.cpp)
if(TARGET http_server)
  target_compile_definitions(io_test_settings INTERFACE
    HTTP_SERVER="$<TARGET_FILE:http_server>" TCP_PROXY="$<TARGET_FILE:tcp_proxy>")
  add_dependencies(io_test http_server tcp_proxy)
endif()

# Under TSan there is no io_uring to do without.
if(SINEW_SANITIZE MATCHES thread)
  sinew_test_without(pidfd io_test "Child.*")
else()
  sinew_test_without(file-nowait,io_uring,pidfd io_test "*")
endif()

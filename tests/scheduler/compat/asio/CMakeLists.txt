# tests/examples tests TLS and HTTP. Beast is too slow to compile for every sanitizer's build.
set(sources stream_test.cpp use_task_test.cpp)
if(NOT SINEW_SANITIZE)
  list(APPEND sources beast_test.cpp)
endif()
sinew_unity_test(asio_test SOURCES ${sources} LIBRARIES sinew::asio)
target_compile_options(asio_test PRIVATE -O0)

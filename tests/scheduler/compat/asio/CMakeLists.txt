# TLS, HTTP and WebSocket are slow to compile, so tests/examples tests them through the examples.
sinew_unity_test(asio_test SOURCES stream_test.cpp use_task_test.cpp LIBRARIES sinew::asio)

set(sources
  brick.cpp
  camera.cpp
  controls.cpp
  devices.cpp
  display.cpp
  event_device.cpp
  fifo.cpp
  i2c.cpp
  mailbox.cpp
  outputs.cpp
  sensors.cpp)
target_sources(sinew_js PRIVATE ${sources})

# Compiling them as one file takes a third of the time. The second target is never built: it gives
# editors and clang-tidy a compile command for each file.
set_target_properties(sinew_js PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} TARGET_DIRECTORY sinew_js PROPERTIES UNITY_GROUP brick)
add_library(sinew_brick_files OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(sinew_brick_files PRIVATE sinew::js QuickJS::QuickJS)
target_include_directories(sinew_brick_files PRIVATE ..)

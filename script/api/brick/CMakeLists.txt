target_sources(sinew_js PRIVATE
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

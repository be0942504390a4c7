find_package(pugixml CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SinewDrawing REQUIRED cairo libpng libturbojpeg)

sinew_library(hal
  src/device/display.cpp
  src/device/feed.cpp
  src/device/gamepad.cpp
  src/device/gyroscope.cpp
  src/device/keys.cpp
  src/device/mailbox.cpp
  src/device/meter.cpp
  src/device/motor.cpp
  src/device/outputs.cpp
  src/device/robot.cpp
  src/device/sensors.cpp
  src/device/watchdog.cpp
  src/drawing/canvas.cpp
  src/drawing/color.cpp
  src/drawing/image_file.cpp
  src/drawing/screen.cpp
  src/input/input_file.cpp
  src/input/text.cpp
  src/input/xml_file.cpp
  src/simulator/chassis.cpp
  src/simulator/geometry.cpp
  src/simulator/simulator.cpp
  src/simulator/world_file.cpp)
# By path, so that an installed package need not look for them again.
target_link_libraries(sinew_hal
  PUBLIC sinew::scheduler
  PRIVATE pugixml::pugixml ${SinewDrawing_LINK_LIBRARIES})
target_include_directories(sinew_hal SYSTEM PRIVATE ${SinewDrawing_INCLUDE_DIRS})

include(board.cmake OPTIONAL)

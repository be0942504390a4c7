find_package(pugixml CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
# For their headers: the libraries are loaded at their first use.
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
  src/drawing/shared_library.cpp
  src/drawing/svg.cpp
  src/input/input_file.cpp
  src/input/text.cpp
  src/input/timed_input.cpp
  src/input/xml_file.cpp
  src/simulator/bounds_tree.cpp
  src/simulator/chassis.cpp
  src/simulator/floor.cpp
  src/simulator/journal.cpp
  src/simulator/model.cpp
  src/simulator/output_devices.cpp
  src/simulator/photo_folder.cpp
  src/simulator/picture.cpp
  src/simulator/report.cpp
  src/simulator/senses.cpp
  src/simulator/sensor_devices.cpp
  src/simulator/simulator.cpp
  src/simulator/sweep.cpp
  src/simulator/walls.cpp
  src/world/geometry.cpp
  src/world/world_file.cpp
  src/world/world_floor.cpp
  src/world/world_pictures.cpp
  src/world/world_robot.cpp
  src/world/world_xml.cpp)
target_link_libraries(sinew_hal
  PUBLIC sinew::scheduler
  PRIVATE pugixml::pugixml ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_include_directories(sinew_hal SYSTEM PRIVATE ${SinewDrawing_INCLUDE_DIRS})

include(board.cmake)
sinew_compile_by_folder(sinew_hal)

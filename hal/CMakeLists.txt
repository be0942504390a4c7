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
  src/graphics/canvas.cpp
  src/graphics/color.cpp
  src/graphics/image_file.cpp
  src/graphics/screen.cpp
  src/graphics/shared_library.cpp
  src/graphics/svg.cpp
  src/text/input_file.cpp
  src/text/text.cpp
  src/text/text_file.cpp
  src/text/timed_input.cpp
  src/text/xml_file.cpp
  src/sim/bounds_tree.cpp
  src/sim/chassis.cpp
  src/sim/floor.cpp
  src/sim/journal.cpp
  src/sim/model.cpp
  src/sim/output_devices.cpp
  src/sim/photo_folder.cpp
  src/sim/picture.cpp
  src/sim/report.cpp
  src/sim/senses.cpp
  src/sim/sensor_devices.cpp
  src/sim/simulator.cpp
  src/sim/sweep.cpp
  src/sim/walls.cpp
  src/sim/world/geometry.cpp
  src/sim/world/world_file.cpp
  src/sim/world/world_floor.cpp
  src/sim/world/world_pictures.cpp
  src/sim/world/world_robot.cpp
  src/sim/world/world_xml.cpp)
target_link_libraries(sinew_hal
  PUBLIC sinew::scheduler
  PRIVATE pugixml::pugixml ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_include_directories(sinew_hal SYSTEM PRIVATE ${SinewDrawing_INCLUDE_DIRS})

include(board.cmake)
sinew_compile_by_folder(sinew_hal)

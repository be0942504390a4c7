find_package(pugixml CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SinewDrawing REQUIRED cairo libpng libturbojpeg)

set(sources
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
  src/drawing/svg.cpp
  src/input/input_file.cpp
  src/input/text.cpp
  src/input/timed_input.cpp
  src/input/xml_file.cpp
  src/simulator/bounds_tree.cpp
  src/simulator/chassis.cpp
  src/simulator/floor.cpp
  src/simulator/geometry.cpp
  src/simulator/journal.cpp
  src/simulator/model.cpp
  src/simulator/output_devices.cpp
  src/simulator/picture.cpp
  src/simulator/report.cpp
  src/simulator/senses.cpp
  src/simulator/sensor_devices.cpp
  src/simulator/simulator.cpp
  src/simulator/walls.cpp
  src/world/world_file.cpp
  src/world/world_floor.cpp
  src/world/world_pictures.cpp
  src/world/world_xml.cpp)
sinew_library(hal ${sources})
# By path, so that an installed package need not look for them again.
target_link_libraries(sinew_hal
  PUBLIC sinew::scheduler
  PRIVATE pugixml::pugixml ${SinewDrawing_LINK_LIBRARIES} ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_include_directories(sinew_hal SYSTEM PRIVATE ${SinewDrawing_INCLUDE_DIRS})

# Compiling a folder's files together takes half the time. The second target is never built:
# it gives editors and clang-tidy a compile command for each file.
set_target_properties(sinew_hal PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  string(REGEX REPLACE "^src/([a-z]+)/.*" "\\1" folder ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
add_library(hal_files OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(hal_files PRIVATE src)
target_include_directories(hal_files SYSTEM PRIVATE ${SinewDrawing_INCLUDE_DIRS})
target_link_libraries(hal_files PRIVATE sinew::hal pugixml::pugixml nlohmann_json::nlohmann_json)

include(board.cmake)

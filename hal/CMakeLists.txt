# sinew::hal is one library: a core (text, devices and the network protocols) and three parts that
# can be left out. Each part is compiled by itself and sees the headers of its own dependencies only.
option(SINEW_BOARD "Build the Linux buses and the TRIK board, with libi2c and libevdev" ON)
option(SINEW_SIMULATOR "Build the simulator, with nlohmann-json, minizip and zlib" ON)
option(SINEW_GRAPHICS "Draw and read pictures, with Cairo, libpng and TurboJPEG" ON)
if(SINEW_SIMULATOR AND NOT SINEW_GRAPHICS)
  message(FATAL_ERROR "The simulator draws its floor, so SINEW_GRAPHICS=OFF needs SINEW_SIMULATOR=OFF.")
endif()

find_package(pugixml CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)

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
  src/graphics/color.cpp
  src/net/allow_list.cpp
  src/net/async_log.cpp
  src/net/framed_connection.cpp
  src/net/frames.cpp
  src/net/gamepad_server.cpp
  src/net/mail_network.cpp
  src/net/mail_protocol.cpp
  src/net/mail_settings.cpp
  src/net/outgoing.cpp
  src/net/peer_table.cpp
  src/net/tcp_server.cpp
  src/text/base64.cpp
  src/text/input_file.cpp
  src/text/text.cpp
  src/text/text_file.cpp
  src/text/xml_file.cpp)
target_link_libraries(sinew_hal PUBLIC sinew::scheduler PRIVATE pugixml::pugixml ${CMAKE_DL_LIBS})
sinew_compile_by_folder(sinew_hal)

# hal_part(NAME SOURCES...) makes the object library sinew_hal_NAME, compiled as the core is, and
# puts its objects into sinew::hal.
function(hal_part name)
  set(part sinew_hal_${name})
  add_library(${part} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${part} PRIVATE $<TARGET_PROPERTY:sinew_hal,COMPILE_OPTIONS>)
  target_include_directories(${part} PRIVATE include src)
  target_link_libraries(${part} PRIVATE sinew::scheduler pugixml::pugixml)
  sinew_compile_by_folder(${part})
  target_sources(sinew_hal PRIVATE $<TARGET_OBJECTS:${part}>)
endfunction()

if(SINEW_GRAPHICS)
  # Only their headers are needed here: the libraries are loaded at their first use.
  pkg_check_modules(SinewDrawing REQUIRED cairo libpng libturbojpeg)
  hal_part(graphics
    src/graphics/canvas.cpp
    src/graphics/image_file.cpp
    src/graphics/screen.cpp
    src/graphics/shared_library.cpp
    src/graphics/svg.cpp)
  target_include_directories(sinew_hal_graphics SYSTEM PRIVATE ${SinewDrawing_INCLUDE_DIRS})
else()
  hal_part(graphics src/graphics/unavailable.cpp)
endif()

if(SINEW_SIMULATOR)
  find_package(nlohmann_json CONFIG REQUIRED)
  pkg_check_modules(SinewUnpacking REQUIRED minizip zlib)  # likewise loaded at their first use
  hal_part(simulator
    src/sim/bounds_tree.cpp
    src/sim/chassis.cpp
    src/sim/floor.cpp
    src/sim/ground.cpp
    src/sim/lidar_sweep.cpp
    src/sim/model.cpp
    src/sim/output_devices.cpp
    src/sim/photo_folder.cpp
    src/sim/picture.cpp
    src/sim/readings.cpp
    src/sim/replay/recorder.cpp
    src/sim/replay/replay.cpp
    src/sim/replay/thread_recorder.cpp
    src/sim/replay/tracks.cpp
    src/sim/report.cpp
    src/sim/rules/checker.cpp
    src/sim/rules/compiler.cpp
    src/sim/rules/conditions.cpp
    src/sim/rules/evaluation.cpp
    src/sim/rules/expressions.cpp
    src/sim/rules/objects.cpp
    src/sim/rules/outputs.cpp
    src/sim/rules/properties.cpp
    src/sim/rules/rules.cpp
    src/sim/rules/templates.cpp
    src/sim/rules/triggers.cpp
    src/sim/rules/value.cpp
    src/sim/run_history.cpp
    src/sim/sensor_devices.cpp
    src/sim/simulator.cpp
    src/sim/timed_input.cpp
    src/sim/walls.cpp
    src/sim/world/geometry.cpp
    src/sim/world/project.cpp
    src/sim/world/project_archive.cpp
    src/sim/world/world_file.cpp
    src/sim/world/world_floor.cpp
    src/sim/world/world_pictures.cpp
    src/sim/world/world_robot.cpp
    src/sim/world/world_xml.cpp)
  target_link_libraries(sinew_hal_simulator PRIVATE nlohmann_json::nlohmann_json)
  target_include_directories(sinew_hal_simulator SYSTEM PRIVATE
    ${SinewDrawing_INCLUDE_DIRS} ${SinewUnpacking_INCLUDE_DIRS}
    ${CMAKE_CURRENT_BINARY_DIR}/generated)

  # The replay's page, with its style sheet and its scripts, becomes one string literal.
  foreach(part page.html page.css run.js field.js panels.js threads.js playback.js)
    file(READ src/sim/replay/player/${part} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/sim/replay/player/${part})
    string(REGEX MATCH "[a-z]+$" kind ${part})
    string(APPEND player_${kind} "${text}")
  endforeach()
  string(CONFIGURE "${player_html}" player @ONLY)
  file(CONFIGURE OUTPUT generated/replay_player.inc CONTENT "R\"page(@player@)page\"\n" @ONLY)
endif()

if(SINEW_BOARD)
  include(board.cmake)
endif()

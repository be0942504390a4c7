# The part of sinew::hal that drives real hardware: the Linux buses and the TRIK board.

pkg_check_modules(SinewEvdev REQUIRED libevdev)
find_library(SinewI2c_LIBRARY i2c REQUIRED)

# The guardian is a program of its own, which the library carries as data.
add_executable(sinew_guardian src/safety/guardian_main.cpp)
target_include_directories(sinew_guardian PRIVATE src)
target_link_libraries(sinew_guardian PRIVATE ${SinewI2c_LIBRARY})
target_link_options(sinew_guardian PRIVATE -s LINKER:--as-needed)
set(guardian_file ${CMAKE_CURRENT_BINARY_DIR}/guardian.image)
add_custom_command(OUTPUT ${guardian_file} DEPENDS sinew_guardian
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:sinew_guardian> ${guardian_file})
set_source_files_properties(src/safety/guardian_image.S PROPERTIES
  COMPILE_DEFINITIONS SINEW_GUARDIAN_FILE="${guardian_file}"
  OBJECT_DEPENDS ${guardian_file})

hal_part(board
  src/bus/device_file.cpp
  src/bus/evdev.cpp
  src/bus/fifo.cpp
  src/bus/gpio.cpp
  src/bus/i2c.cpp
  src/bus/iio.cpp
  src/bus/pwm.cpp
  src/bus/record_source.cpp
  src/bus/serial.cpp
  src/bus/spi.cpp
  src/bus/worker.cpp
  src/safety/guardian.cpp
  src/safety/guardian_image.S
  src/trik/analysers.cpp
  src/trik/camera.cpp
  src/trik/command_slot.cpp
  src/trik/configuration.cpp
  src/trik/conversions.cpp
  src/trik/coprocessor.cpp
  src/trik/daemon.cpp
  src/trik/device_task.cpp
  src/trik/factories.cpp
  src/trik/fifo_devices.cpp
  src/trik/framebuffer.cpp
  src/trik/imu.cpp
  src/trik/input_devices.cpp
  src/trik/lidar.cpp
  src/trik/lidar_frames.cpp
  src/trik/parsers.cpp
  src/trik/servo.cpp
  src/trik/speaker.cpp
  src/trik/sysfs_devices.cpp
  src/trik/trik.cpp)
target_include_directories(sinew_hal_board SYSTEM PRIVATE ${SinewEvdev_INCLUDE_DIRS})
set(SinewBoard_LIBRARIES ${SinewEvdev_LINK_LIBRARIES} ${SinewI2c_LIBRARY})
target_link_libraries(sinew_hal_board PUBLIC ${SinewBoard_LIBRARIES})
target_link_libraries(sinew_hal PRIVATE ${SinewBoard_LIBRARIES})

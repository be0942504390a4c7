find_package(pugixml CONFIG REQUIRED)

sinew_library(hal
  src/device/gauge.cpp
  src/device/motor.cpp
  src/device/robot.cpp
  src/input/input_file.cpp
  src/simulator/chassis.cpp
  src/simulator/geometry.cpp
  src/simulator/simulator.cpp
  src/simulator/world_file.cpp)
target_link_libraries(sinew_hal PUBLIC sinew::scheduler PRIVATE pugixml::pugixml)

# The board and the simulator each build without the other and its dependencies.
#
# These two programs link every object of one part, as already compiled for sinew::hal, and none of
# the other. So a call across the boundary is an undefined symbol, and the build fails.
find_package(pugixml CONFIG REQUIRED)

function(part_test name program)
  add_executable(${program} ${ARGN} $<TARGET_OBJECTS:sinew_hal>)
  add_dependencies(${program} sinew_hal)
  target_include_directories(${program} PRIVATE
    ${PROJECT_SOURCE_DIR}/hal/include ${PROJECT_SOURCE_DIR}/hal/src)
  target_link_libraries(${program} PRIVATE sinew::scheduler pugixml::pugixml ${CMAKE_DL_LIBS})
  add_test(NAME HalParts.${name} COMMAND ${program})
  set_tests_properties(HalParts.${name} PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT})
endfunction()

part_test(TheBoardLinksWithoutGraphicsOrTheSimulator board_alone
          board_alone.cpp ${PROJECT_SOURCE_DIR}/hal/src/graphics/unavailable.cpp)
target_link_libraries(board_alone PRIVATE sinew_hal_board)

part_test(TheSimulatorLinksWithoutTheBoardOrItsLibraries simulator_alone simulator_alone.cpp)
target_link_libraries(simulator_alone PRIVATE sinew_hal_simulator sinew_hal_graphics)

# These configure the project, build nothing, and check what it has searched for.
if(SINEW_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

function(configure_test name options wanted unwanted)
  add_test(NAME HalParts.${name}
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${CMAKE_CURRENT_BINARY_DIR}/${name}
            "-DOPTIONS=-G;${CMAKE_GENERATOR};-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER};-DBoost_DIR=${Boost_DIR};${options}"
            -DWANTED=${wanted} -DUNWANTED=${unwanted} -P ${CMAKE_CURRENT_SOURCE_DIR}/configure.cmake)
  set_tests_properties(HalParts.${name} PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT})
endfunction()

configure_test(TheBoardIsConfiguredWithoutCairo "-DSINEW_SIMULATOR=OFF;-DSINEW_GRAPHICS=OFF"
               libi2c "cairo|libpng|turbojpeg")
configure_test(TheSimulatorIsConfiguredWithoutLibi2c -DSINEW_BOARD=OFF cairo "libi2c|evdev")

# sinew_emulated: what a program of the tests needs under qemu-user.
add_library(sinew_emulated_objects OBJECT spawn.cpp threads.cpp)
file(GLOB loader ${CMAKE_SYSROOT}/usr/lib/ld-linux*)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR [[","]] words)
target_compile_definitions(sinew_emulated_objects PRIVATE SINEW_EMULATOR="${words}"
  SINEW_LOADER="${loader}" SINEW_PRELOAD="${CMAKE_CURRENT_BINARY_DIR}/libsinew_emulated_preload.so")
set_target_properties(sinew_emulated_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(sinew_emulated_preload MODULE $<TARGET_OBJECTS:sinew_emulated_objects>)
add_library(sinew_emulated INTERFACE)
target_link_libraries(sinew_emulated INTERFACE
  $<TARGET_OBJECTS:sinew_emulated_objects> sinew_emulated_objects ${CMAKE_DL_LIBS})
if(TARGET robot_guard)  # a test runs this example on the mocked board, where it starts a guardian
  target_link_libraries(robot_guard PRIVATE sinew_emulated)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL arm)  # for ./dev board test and ./dev board count
  add_executable(old_kernel ../board/old_kernel.cpp)
  target_link_options(old_kernel PRIVATE -static)  # it runs before the archive is installed
  add_executable(board_switches ../board/instructions/switches.cpp)
  target_compile_options(board_switches PRIVATE -O2)
  target_link_libraries(board_switches PRIVATE sinew::scheduler)
  add_library(board_stand_ins MODULE ../board/instructions/stand_ins.cpp)
  target_link_libraries(board_stand_ins PRIVATE sinew_emulated_objects)  # to start the guardian
  set_target_properties(board_stand_ins PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

add_library(sinew_emulator_limits OBJECT limits.cpp)
target_compile_options(sinew_emulator_limits PRIVATE -O0)
target_link_libraries(sinew_emulator_limits PRIVATE GTest::gtest)

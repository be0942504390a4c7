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

if(CMAKE_SYSTEM_PROCESSOR STREQUAL arm)  # for ./dev board test
  add_executable(old_kernel ../board/old_kernel.cpp)
  target_link_options(old_kernel PRIVATE -static)  # it runs before the archive is installed
endif()

add_library(sinew_emulator_limits OBJECT limits.cpp)
target_compile_options(sinew_emulator_limits PRIVATE -O0)
target_link_libraries(sinew_emulator_limits PRIVATE GTest::gtest)

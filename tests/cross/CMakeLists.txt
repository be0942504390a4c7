# sinew_emulated: what a program of the tests needs under qemu-user.
add_library(sinew_emulated_objects OBJECT spawn.cpp threads.cpp)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR [[","]] words)
target_compile_definitions(sinew_emulated_objects PRIVATE SINEW_EMULATOR="${words}")
add_library(sinew_emulated INTERFACE)
target_link_libraries(sinew_emulated INTERFACE
  $<TARGET_OBJECTS:sinew_emulated_objects> sinew_emulated_objects ${CMAKE_DL_LIBS})
if(TARGET robot_guard)  # a test runs this example on the mocked board, where it starts a guardian
  target_link_libraries(robot_guard PRIVATE sinew_emulated)
endif()

add_library(sinew_emulator_limits OBJECT limits.cpp)
target_compile_options(sinew_emulator_limits PRIVATE -O0)
target_link_libraries(sinew_emulator_limits PRIVATE GTest::gtest)

# Without a QuickJS for this processor the engine cannot run, but the host's header lets it compile.
find_path(HostQuickJS_INCLUDE_DIR quickjs.h NO_CMAKE_FIND_ROOT_PATH NO_DEFAULT_PATH
  PATHS $ENV{QuickJS_ROOT}/include ${PROJECT_SOURCE_DIR}/.deps/quickjs/include /usr/include
  PATH_SUFFIXES quickjs)
if(SINEW_ROBOT AND NOT TARGET sinew_js AND HostQuickJS_INCLUDE_DIR)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/script/js/engine/*.cpp)
  add_library(engine_compiles OBJECT ${sources})
  sinew_compile_by_folder(engine_compiles)
  target_compile_options(engine_compiles PRIVATE -O0)
  target_include_directories(engine_compiles PRIVATE ${PROJECT_SOURCE_DIR}/script)
  target_include_directories(engine_compiles SYSTEM PRIVATE ${HostQuickJS_INCLUDE_DIR})
  target_link_libraries(engine_compiles PRIVATE sinew::script)
endif()

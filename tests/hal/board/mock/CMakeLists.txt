# sinew_mock_board: link it, make a sinew::test::MockBoard (mock/board.hpp), and this process and its
# children see a TRIK controller.
find_package(PkgConfig REQUIRED)
pkg_check_modules(Umockdev REQUIRED umockdev-1.0)
find_library(UmockdevPreload_LIBRARY umockdev-preload REQUIRED)

add_library(sinew_mock_board STATIC board.cpp i2c.cpp input.cpp testbed.cpp)
target_include_directories(sinew_mock_board PUBLIC .. ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(sinew_mock_board SYSTEM PRIVATE ${Umockdev_INCLUDE_DIRS})
target_compile_definitions(sinew_mock_board PRIVATE
  SINEW_MOCK_SYSTEM_CONFIG="${CMAKE_CURRENT_SOURCE_DIR}/system-config.xml")
# Linking the preload library ahead of libc does what LD_PRELOAD would, so tests need no wrapper.
target_link_libraries(sinew_mock_board
  PUBLIC sinew::hal
  PRIVATE -Wl,--push-state,--no-as-needed ${UmockdevPreload_LIBRARY} -Wl,--pop-state
          ${Umockdev_LINK_LIBRARIES})

# Not AUTOMOC, whose output would be missing from a tree that is only configured for linting.
qt5_wrap_cpp(meta_object robot_shell.hpp)
add_library(qt_robot_shell STATIC robot_shell.cpp ${meta_object})
target_include_directories(qt_robot_shell PUBLIC .)
target_link_libraries(qt_robot_shell PUBLIC sinew::js Qt5::Core)

sinew_example(qt_host "drive.js began\ndriving\ndrive.js ended, with the motor at 0" qt_robot_shell)

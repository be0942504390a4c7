cmake_minimum_required(VERSION 3.22)
project(robot_consumer LANGUAGES CXX)

find_package(sinew 0.2 REQUIRED COMPONENTS js)

add_executable(shell ../../../examples/script/shell.cpp)
target_link_libraries(shell PRIVATE sinew::js)

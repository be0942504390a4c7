cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(sinew 0.2 REQUIRED)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE sinew::main)
target_compile_options(consumer PRIVATE -O2 -Wall -Wextra -Werror)
set_target_properties(consumer PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)

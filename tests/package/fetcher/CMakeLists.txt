cmake_minimum_required(VERSION 3.22)
project(fetcher LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(sinew GIT_REPOSITORY ${SINEW_URL} GIT_TAG main)
FetchContent_MakeAvailable(sinew)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE sinew::main)

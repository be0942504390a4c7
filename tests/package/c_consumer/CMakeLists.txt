cmake_minimum_required(VERSION 3.22)
project(c_consumer LANGUAGES C CXX)

find_package(sinew 0.2 REQUIRED COMPONENTS libtask hook)

add_library(client SHARED client.c)
target_compile_options(client PRIVATE -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)

add_executable(hooked hooked.c)
target_link_libraries(hooked PRIVATE sinew::libtask sinew::hook client)
target_link_options(hooked PRIVATE -Wl,--as-needed -Wl,--gc-sections)

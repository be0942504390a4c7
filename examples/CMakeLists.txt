# sinew_example(NAME EXPECTED LIBRARIES...) builds NAME.cpp, and tests that it succeeds and that its
# whole output matches the regular expression EXPECTED.
function(sinew_example name expected)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  if(SINEW_TESTS)
    add_test(NAME example.${name} COMMAND sh -c "\"$@\"; echo status $?" sh
             ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${name}>)
    set_tests_properties(example.${name} PROPERTIES
      PASS_REGULAR_EXPRESSION "^${expected}\nstatus 0\n$" TIMEOUT 60)
  endif()
endfunction()

sinew_example(pipeline "1\n4\n9\n16" sinew::main)
sinew_example(switch_rate "[0-9.]+ million context switches per second [^\n]*" sinew::main)
sinew_example(generator "A>B\nA>C\nB>C" sinew::coro)
sinew_example(tasks "late, but it is 49\ncleaned up\nevery job has ended: too large\nlookup works for r-17"
              sinew::scheduler)
sinew_example(parallel "smallest: 0 1 2 3 4\nall eight were cancelled\nboth have ended: no route"
              sinew::scheduler)
sinew_example(select "forward\nsensor 2 reads 42" sinew::scheduler)
sinew_example(control_loop "turn 1\nturn 2\nturn 3\nthe loop has gone quiet" sinew::scheduler)
sinew_example(stackless "the sum is 6\nno reply\nstopped\n3 requests\ncancelled by a stop request\ngave up searching"
              sinew::scheduler)
# An emulator adds memory of its own.
set(megabytes "([0-9]|[1-5][0-9]|6[0-3])")
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(megabytes "[0-9]+")
endif()
# A sanitizer takes up to a minute to set up as many stacks as it borrows.
if(NOT SINEW_SANITIZE)
  sinew_example(state_machines "100000 lights changed 600000 times in 200 ticks\nat most [0-9]+ were green\npeak memory: ${megabytes} MB"
                sinew::scheduler)
endif()
sinew_example(own_operation "nothing yet\n12.5 cm" sinew::scheduler)
sinew_example(seeds "sinew: seed [0-9]+ failed [^\n]*\nfound: [^\n]*drove before calibrating"
              sinew::scheduler)
sinew_example(io "hello!\nnothing more\napple\npear\nsort gave 0" sinew::main)
sinew_example(coming_from "the sum is 30\npong\nno second reply\n2\n3\n5\n7" sinew::scheduler)
sinew_example(recipes "the first gave up\nten more got 3000 from 1 look-up\nno such tree
tokens at 0 0 0 100 200 300 ms\nquick heard 1 2 3 4, slow heard 1 2 and was dropped" sinew::scheduler)
if(TARGET sinew::trace)
  sinew_example(trace "wrote sinew-trace.json" sinew::trace)
endif()

# It runs until it is stopped. tests/scheduler/io has its test.
add_executable(tcp_proxy tcp_proxy.cpp)
target_link_libraries(tcp_proxy PRIVATE sinew::main)

add_subdirectory(services)
add_subdirectory(tutorial)

find_path(LIBUV_INCLUDE_DIR uv.h)
find_library(LIBUV_LIBRARY uv)
if(LIBUV_INCLUDE_DIR AND LIBUV_LIBRARY)
  sinew_example(libuv_host "click 1\nclick 2\nclick 3" sinew::scheduler ${LIBUV_LIBRARY})
  target_include_directories(libuv_host SYSTEM PRIVATE ${LIBUV_INCLUDE_DIR})
endif()

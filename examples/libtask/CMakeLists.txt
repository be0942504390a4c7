add_executable(primes primes.c)
target_link_libraries(primes PRIVATE sinew::libtask)

if(SINEW_TESTS)
  add_test(NAME example.primes COMMAND sh -c "\"$@\"; echo status $?" sh
           ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:primes>)
  set_tests_properties(example.primes PROPERTIES
    PASS_REGULAR_EXPRESSION "^2\n3\n5\n7\n11\n13\n17\n19\n23\n29\nstatus 0\n$" TIMEOUT 60)
endif()

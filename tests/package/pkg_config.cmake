# Part of install.cmake: programs are built with nothing but a compiler and pkg-config.

set(ENV{PKG_CONFIG_PATH} ${prefix}/${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(ENV{LD_LIBRARY_PATH} ${prefix}/${CMAKE_INSTALL_LIBDIR}:${SCRATCH}/build)

function(expect_program expected modules)
  execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --cflags --libs ${modules} OUTPUT_VARIABLE flags
                  COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(flags UNIX_COMMAND "${flags}")
  run(${ARGN} -o ${SCRATCH}/program ${flags})
  expect_output("${expected}" ${SCRATCH}/program)
endfunction()

expect_program("2\n3\n5\n7\n11\n13\n17\n19\n23\n29\n" sinew-libtask
               ${CMAKE_C_COMPILER} -std=c89 -Wall -Wextra -Werror ${SOURCE}/examples/libtask/primes.c)
expect_program("read x\n" "sinew-libtask;sinew-hook" ${CMAKE_C_COMPILER}
               ${CMAKE_CURRENT_LIST_DIR}/c_consumer/hooked.c ${SCRATCH}/build/libclient.so)
expect_program("1\n4\n9\n16\n" sinew-main ${CMAKE_CXX_COMPILER} -std=c++20 ${SOURCE}/examples/pipeline.cpp)

unset(ENV{LD_LIBRARY_PATH})

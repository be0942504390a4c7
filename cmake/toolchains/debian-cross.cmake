# Debian's cross compiler for `triplet`, with the libraries of Debian's `architecture` that
# `./dev cross` unpacks into .deps/, and `emulator` to run what it builds.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${triplet}-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${triplet})

get_filename_component(CMAKE_SYSROOT ${CMAKE_CURRENT_LIST_DIR}/../../.deps/${architecture} REALPATH)
get_filename_component(quickjs ${CMAKE_CURRENT_LIST_DIR}/../../.deps/quickjs-${architecture} REALPATH)
set(CMAKE_FIND_ROOT_PATH /usr/lib/gcc-cross/${triplet} ${quickjs})  # the first has libbacktrace
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR}
    ${CMAKE_SYSROOT}/usr/lib/${triplet}/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)

find_program(SINEW_QEMU ${emulator} NO_CMAKE_FIND_ROOT_PATH)
if(SINEW_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${SINEW_QEMU} -cpu ${cpu} -L ${CMAKE_SYSROOT})
endif()

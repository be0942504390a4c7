# ARMv5 without a floating-point unit, as in a TRIK controller. The emulated processor is the
# controller's own, so an instruction of a later one fails the tests.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(architecture armel)
set(triplet arm-linux-gnueabi)
set(emulator qemu-arm)
set(cpu arm926)
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)

# Programs use the loader and the libraries that the board's archive installs, and never the
# firmware's. So the program that the tests run is the one that is shipped, guardian and all. The
# older kind of run path also covers the libraries' own dependencies.
string(JOIN "," CMAKE_EXE_LINKER_FLAGS_INIT -Wl --dynamic-linker=/opt/sinew/lib/ld-linux.so.3
       -rpath=/opt/sinew/lib --disable-new-dtags -z nodefaultlib)

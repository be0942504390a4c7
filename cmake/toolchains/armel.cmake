# ARMv5 without a floating-point unit, as in a TRIK controller. The emulated processor is the
# controller's own, so an instruction of a later one fails the tests.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(architecture armel)
set(triplet arm-linux-gnueabi)
set(emulator qemu-arm)
set(cpu arm926)
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)

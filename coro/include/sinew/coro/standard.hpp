// Gives one error in place of hundreds when Sinew's headers are compiled as older C++. Each header
// includes this, directly or through another, before any code that needs C++20.
#pragma once

#if __cplusplus < 202002L
// A missing file stops the compiler, whereas it goes on after an #error.
#include <Sinew needs C++20: compile with -std=c++20, or set CMAKE_CXX_STANDARD to 20>
#endif

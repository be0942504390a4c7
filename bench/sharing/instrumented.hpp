// Goes before every instrumented file. It hides ThreadSanitizer from Sinew, which would otherwise
// take other paths than it does when it is shipped.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#undef __SANITIZE_THREAD__
#define __tsan_init bench_undefined_function

extern "C" void bench_pause();
#define __builtin_ia32_pause bench_pause
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// Which sanitizer the tests were built with, and whether an emulator runs them.
#pragma once

#ifdef __has_feature
#define SINEW_HAS_FEATURE(feature) __has_feature(feature)
#else
#define SINEW_HAS_FEATURE(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || SINEW_HAS_FEATURE(address_sanitizer)
#define SINEW_TEST_ASAN 1
#else
#define SINEW_TEST_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || SINEW_HAS_FEATURE(thread_sanitizer)
#define SINEW_TEST_TSAN 1
#else
#define SINEW_TEST_TSAN 0
#endif

namespace sinew::test {

inline constexpr bool kAsan = SINEW_TEST_ASAN != 0;
inline constexpr bool kTsan = SINEW_TEST_TSAN != 0;

#ifdef SINEW_TEST_EMULATED
inline constexpr bool kEmulated = true;
#else
inline constexpr bool kEmulated = false;
#endif

/// For a child's environment: TSan otherwise sleeps for a second in an exit that leaves threads.
inline constexpr const char* kNoSleepAtExit = "TSAN_OPTIONS=atexit_sleep_ms=0";

/// A count for a stress test, cut down by about as much as the sanitizer or emulator slows a
/// switch.
constexpr int scaled(int count) {
  return (count - 1) / (kTsan || kEmulated ? 20 : kAsan ? 5 : 1) + 1;
}

}  // namespace sinew::test

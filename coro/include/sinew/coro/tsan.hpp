// For a program that defines __tsan_default_suppressions(), which replaces Sinew's.
#pragma once

/// libstdc++ counts the owners of an exception, and of its message, out of TSan's sight. So the
/// last owner's freeing of one that has been on two threads would pass for a race.
#define SINEW_TSAN_SUPPRESSIONS                            \
  "race:std::__exception_ptr::exception_ptr::_M_release\n" \
  "race:std::runtime_error::~runtime_error\n"              \
  "race:std::logic_error::~logic_error\n"

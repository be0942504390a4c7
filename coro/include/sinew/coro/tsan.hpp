// For a program that defines __tsan_default_suppressions(), which replaces Sinew's.
#pragma once

/// libstdc++ counts the references to an exception, and to its message, in code that TSan does not
/// see. So freeing an exception that two threads have used would be reported as a race.
#define SINEW_TSAN_SUPPRESSIONS                            \
  "race:std::__exception_ptr::exception_ptr::_M_release\n" \
  "race:std::runtime_error::~runtime_error\n"              \
  "race:std::logic_error::~logic_error\n"

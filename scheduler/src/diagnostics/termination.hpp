// Ending the process after a crash, a deadlock or an escaped exception.
//
// The first thread to call begin_dying() is the *dying thread*, and prints the final dump. The heap
// may be corrupt and any lock may be held for good, so every step has a time limit, kept by
// SIGALRM.
#pragma once

#include "diagnostics/dump.hpp"

namespace sinew::detail {

/// Makes the caller the dying thread, and runs the LastResort actions. Returns false if it is the
/// dying thread already. Any other thread that calls this later is halted. Safe in a signal
/// handler.
///
/// If anything then hangs, such as a write to a full pipe, the process soon ends by `signal`, or
/// with status 1 if `signal` is 0.
bool begin_dying(int signal) noexcept;
/// Extends the time limit for a signal handler of the program's own, which may be a slow crash
/// reporter.
void allow_time_for_handler() noexcept;
/// Has the signal end the process when the calling handler returns.
void die_of(int signal) noexcept;

/// Prints the culprit and then every other task. If the culprit's backtrace is empty, the caller's
/// is used. A step that crashes or takes too long is abandoned, so this always returns.
void print_last_dump(Culprit culprit) noexcept;

/// For the handler of a fault. If the fault came from a step of print_last_dump(), this jumps out
/// of that step and does not return.
void abandon_last_dump() noexcept;

}  // namespace sinew::detail

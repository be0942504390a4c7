// The last moments of a process that a crash, a deadlock or an escaped exception is ending.
#pragma once

#include "diagnostics/dump.hpp"

namespace sinew::detail {

/// Takes the last resorts. Returns false if this thread has done so before; any other thread that
/// comes second halts. Safe in a signal handler.
///
/// Whatever then hangs, such as a write to a full pipe, the process soon ends by `signal`, or with
/// status 1 if that is 0.
bool begin_dying(int signal) noexcept;
/// Gives a handler of the program's own, which may be a crash reporter, longer.
void allow_time_for_handler() noexcept;
/// Has the signal end the process when the calling handler returns.
void die_of(int signal) noexcept;

/// Prints the culprit and then every other task. The heap may be corrupt and any lock held for
/// good, so a step that crashes or takes too long is given up, and this always returns.
void print_last_dump(Culprit culprit) noexcept;

/// For the handler of a fault: gives up the step of print_last_dump() that it has interrupted, if
/// there is one.
void abandon_last_dump() noexcept;

}  // namespace sinew::detail

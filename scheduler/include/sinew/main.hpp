// For programs that link sinew::main, which supplies main().
#pragma once

#include <sinew/options.hpp>

/// The first task. The process ends when every task but the daemons has ended, with this result as
/// its status. If it throws, the other tasks are cancelled and the status is 1; so it is, in place
/// of 0, after an error that nobody joined.
///
/// SIGINT and SIGTERM cancel every task, and once they have unwound the status is 128 plus the
/// signal's number. A second signal ends the process at once.
///
/// A write to a peer that has gone fails with EPIPE, whichever library makes it. SIGPIPE ends the
/// process only if `stdout` has output for a pipe that nobody reads any more, as in `program |
/// head`. Programs that it starts get the signal's default handling.
///
/// Daemons, and after a signal all tasks, have a second in which to unwind. Those that are left are
/// named on standard error and never run again, and the process exits without them.
int taskmain(int argc, char** argv);

/// Define this too to configure the scheduler.
sinew::Options taskoptions();

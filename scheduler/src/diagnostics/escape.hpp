// The dump for an exception that escapes a detached task, with the place where it was thrown.
//
// By the time a handler runs, that place has been unwound. But the runtime first *searches* for a
// handler with the stack intact, and asks the type_info of each clause whether it matches. So the
// outermost frame of a task has a clause for ThrowProbe, whose type_info notes the backtrace and
// says no. Other exceptions, and the unwinding of this one, are as they would be without it.
#pragma once

namespace sinew::detail {

struct TaskRecord;

/// Never made. Its destructor is never defined, so that the compiler leaves its type_info to us.
struct ThrowProbe {
  virtual ~ThrowProbe();
};

/// For the task itself, whose `error` has escaped. Aborts.
[[noreturn]] void die_of_escape(TaskRecord& task) noexcept;

}  // namespace sinew::detail

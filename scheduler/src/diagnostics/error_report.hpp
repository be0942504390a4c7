// How tasks and their errors are named in messages on standard error.
#pragma once

#include <cstddef>
#include <exception>
#include <string>

#include "platform/fatal.hpp"
#include "runtime/observer.hpp"

namespace sinew::detail {

/// Null on a plain thread, and in the scheduler loop. Safe in a signal handler.
[[nodiscard]] const TaskRecord* task_on_this_thread() noexcept;
/// `task 12 "reader"`. Control characters in the name are escaped.
[[nodiscard]] std::string label(const TaskRecord& task);
/// The exception's type and, if it has one, its message.
[[nodiscard]] std::string describe(const std::exception_ptr& error);
/// How many errors have been reported because nobody joined them.
[[nodiscard]] std::size_t unjoined_errors() noexcept;

}  // namespace sinew::detail

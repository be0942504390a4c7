// What the scheduler says on standard error.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

namespace sinew::detail {

struct TaskRecord;

void report(std::string_view message) noexcept;
[[noreturn]] void fatal(std::string_view message) noexcept;

/// `task 12 "reader"`. Control characters in the name are escaped.
[[nodiscard]] std::string label(const TaskRecord& task);
/// The exception's type and, if it has one, its message.
[[nodiscard]] std::string describe(const std::exception_ptr& error);

/// Reports an error that can reach no caller, and counts it.
void report_unjoined(std::string_view source, const std::exception_ptr& error) noexcept;
void report_unjoined(const TaskRecord& task) noexcept;
[[nodiscard]] std::size_t unjoined_errors() noexcept;

}  // namespace sinew::detail

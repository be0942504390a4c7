#include "diagnostics/error_report.hpp"

#include <cxxabi.h>

#include <atomic>
#include <boost/core/demangle.hpp>
#include <sinew/detail/task_record.hpp>

#include "diagnostics/names.hpp"

namespace sinew::detail {
namespace {

std::atomic<std::size_t> unjoined{0};

}  // namespace

const TaskRecord* task_on_this_thread() noexcept {
  const Waiter* const waiter = this_waiter();
  return waiter != nullptr && waiter->is_task ? static_cast<const TaskRecord*>(waiter) : nullptr;
}

std::string label(const TaskRecord& task) {
  std::string text = "task " + std::to_string(task.id);
  return task.named ? text + ' ' + quoted(task.name()) : text;
}

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& caught) {
    return boost::core::demangle(typeid(caught).name()) + ": " + caught.what();
  } catch (...) {
    return "an exception of type " +
           boost::core::demangle(abi::__cxa_current_exception_type()->name());
  }
}

void observer::error_unjoined(const TaskRecord* task, const std::exception_ptr& error) noexcept {
  ++unjoined;
  try {
    const std::string source = task != nullptr ? label(*task) : "a task in a Scope";
    report("nobody joined the error of " + source + ": " + describe(error));
  } catch (const std::bad_alloc&) {
    report("nobody joined the error of a task, and there is no memory with which to say more");
  }
}

void observer::task_cannot_go_on(const TaskRecord& task, const char* reason) noexcept {
  fatal(label(task) + ' ' + reason);
}

std::size_t unjoined_errors() noexcept { return unjoined; }

}  // namespace sinew::detail

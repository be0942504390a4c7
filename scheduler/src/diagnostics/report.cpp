#include "program/report.hpp"

#include <cxxabi.h>

#include <atomic>
#include <boost/core/demangle.hpp>
#include <cstdio>
#include <cstdlib>
#include <sinew/detail/task_record.hpp>
#include <sinew/errors.hpp>

#include "dump/names.hpp"

namespace sinew::detail {
namespace {

std::atomic<std::size_t> unjoined{0};

}  // namespace

void misuse(const char* message) { throw UsageError(message); }

void report(std::string_view message) noexcept {
  // Not fprintf, which takes more than a small stack has when the stream is unbuffered.
  flockfile(stderr);
  std::fputs("sinew: ", stderr);
  std::fwrite(message.data(), 1, message.size(), stderr);
  std::fputc('\n', stderr);
  funlockfile(stderr);
}

void fatal(std::string_view message) noexcept {
  std::fflush(stdout);
  report(message);
  std::abort();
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

void report_unjoined(std::string_view source, const std::exception_ptr& error) noexcept {
  ++unjoined;
  try {
    report("nobody joined the error of " + std::string(source) + ": " + describe(error));
  } catch (const std::bad_alloc&) {
    report("nobody joined the error of a task, and there is no memory with which to say more");
  }
}

void report_unjoined(const TaskRecord& task) noexcept {
  try {
    report_unjoined(label(task), task.error);
  } catch (const std::bad_alloc&) {
    report_unjoined("a task", task.error);
  }
}

std::size_t unjoined_errors() noexcept { return unjoined; }

}  // namespace sinew::detail

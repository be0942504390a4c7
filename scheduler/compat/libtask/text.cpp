// Tasks' names and states, and the list that SIGQUIT prints.
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "libtask/format.hpp"
#include "libtask/program.hpp"

namespace sinew::libtask {
namespace {

/// The arguments may include the text that is being replaced.
void replace(Text& text, const char* format, va_list arguments) noexcept {
  Text fresh{};
  format_into(fresh, format, arguments);
  text = fresh;
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the formatter reads a va_list
void print_to_stderr(const char* format, ...) noexcept {
  std::array<char, 3 * sizeof(Text)> line{};
  va_list arguments;
  va_start(arguments, format);
  format_into(line, format, arguments);
  va_end(arguments);
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), std::strlen(line.data()));
}

}  // namespace

void list_tasks(int signal) noexcept {
  const int error = errno;
  if (gettid() != getpid()) {  // on any other thread, tasks would come and go under its feet
    syscall(SYS_tgkill, getpid(), getpid(), signal);
  } else {
    print_to_stderr("task list:\n");
    for (Task* task = program.tasks.first(); task != nullptr; task = program.tasks.after(*task)) {
      const char* const mark = task == detail::this_waiter()                 ? " (running)"
                               : task->queue_index() != detail::kNoProcessor ? " (ready)"
                                                                             : "";
      print_to_stderr("%6ud%c %-20s %s%s\n", task->number, task->is_system ? 's' : ' ',
                      task->base != nullptr ? task->base->name.data() : "", task->state, mark);
    }
  }
  errno = error;
}

}  // namespace sinew::libtask

using namespace sinew::libtask;

void taskname(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  replace(running().base->name, format, arguments);
  va_end(arguments);
}

void taskstate(const char* format, ...) {
  Task& self = running();
  va_list arguments;
  va_start(arguments, format);
  replace(self.base->state, format, arguments);
  va_end(arguments);
  self.state = self.base->state.data();
}

char* taskgetname() { return running().base->name.data(); }

char* taskgetstate() {
  const Task& self = running();
  if (self.state != self.base->state.data()) taskstate("%s", self.state);
  return self.base->state.data();
}

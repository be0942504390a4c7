// libtask's print library. Its task.h does not declare these, so programs do that themselves. Those
// that fill a buffer return its start, and not its end as Plan 9's do.
#include <unistd.h>

#include <array>
#include <memory>

#include "libtask/format.hpp"

using sinew::libtask::format_into;

// NOLINTBEGIN(modernize-avoid-variadic-functions): the interface is C's
extern "C" {

char* task_vsnprint(char* buffer, unsigned size, const char* format, va_list arguments) {
  if (size > 0) format_into({buffer, size}, format, arguments);
  return buffer;
}

char* task_vseprint(char* buffer, char* end, const char* format, va_list arguments) {
  if (buffer < end) format_into({buffer, end}, format, arguments);
  return buffer;
}

/// One write(), whose result it returns.
int task_vfprint(int fd, const char* format, va_list arguments) {
  std::array<char, 256> line{};
  const std::size_t length = format_into(line, format, arguments);
  if (length < line.size()) return static_cast<int>(write(fd, line.data(), length));
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const std::unique_ptr<char[]> text(new (std::nothrow) char[length + 1]);
  if (!text) return -1;
  format_into({text.get(), length + 1}, format, arguments);
  return static_cast<int>(write(fd, text.get(), length));
}

int task_vprint(const char* format, va_list arguments) {
  return task_vfprint(STDOUT_FILENO, format, arguments);
}

char* task_snprint(char* buffer, unsigned size, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* const result = task_vsnprint(buffer, size, format, arguments);
  va_end(arguments);
  return result;
}

char* task_seprint(char* buffer, char* end, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* const result = task_vseprint(buffer, end, format, arguments);
  va_end(arguments);
  return result;
}

int task_fprint(int fd, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = task_vfprint(fd, format, arguments);
  va_end(arguments);
  return result;
}

int task_print(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = task_vprint(format, arguments);
  va_end(arguments);
  return result;
}

char* task_strecpy(char* buffer, char* end, const char* text) {
  return task_seprint(buffer, end, "%s", text);
}

}  // extern "C"
// NOLINTEND(modernize-avoid-variadic-functions)

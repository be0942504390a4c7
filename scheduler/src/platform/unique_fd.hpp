// File descriptors that no task waits on, and turning the errors of system calls into exceptions.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <string>
#include <system_error>
#include <utility>

#include "platform/futex.hpp"

namespace sinew::detail {

/// Owns a file descriptor, and closes it unless it is -1.
class UniqueFd {
 public:
  explicit UniqueFd(int number = -1) noexcept : number_(number) {}
  UniqueFd(UniqueFd&& other) noexcept : number_(other.release()) {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~UniqueFd() {
    const ErrnoKeeper keeper;
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const noexcept { return number_; }
  int release() noexcept { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Throws a std::system_error that reads "cannot `parts`: cause".
template <class... Parts>
[[noreturn, gnu::cold]] void cannot(int error, const Parts&... parts) {
  std::string what = "cannot ";
  (what.append(parts), ...);
  throw std::system_error(error, std::generic_category(), what);
}

/// Passes on the result of a system call, unless it has failed.
template <class Result, class... Parts>
Result or_cannot(Result result, const Parts&... parts) {
  if (result < 0) cannot(errno, parts...);
  return result;
}

/// Runs `work`, which must not wait, and rewords its std::system_error as "cannot `action` `name`".
template <class Work>
auto naming(const char* action, std::string_view name, Work work) {
  try {
    return work();
  } catch (const std::system_error& error) {
    cannot(error.code().value(), action, name);
  }
}

/// The system would stop reading at a NUL, and so act on other text than it was given.
inline const char* c_string(const std::string& text) {
  if (text.find('\0') != std::string::npos) cannot(EINVAL, "use \"", text.c_str(), "\" and a NUL");
  return text.c_str();
}

/// What poll() reports, without waiting.
inline short poll_now(int number, short events) noexcept {
  pollfd entry{.fd = number, .events = events, .revents = 0};
  while (poll(&entry, 1, 0) < 0 && errno == EINTR) {
  }
  return entry.revents;
}

}  // namespace sinew::detail

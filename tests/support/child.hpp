// Runs a program, and gives its status and output.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace sinew::test {

struct ChildOptions {
  /// NAME=value entries that go before this process's own.
  std::vector<std::string> environment{};
  /// All of its standard input.
  std::string input{};
  /// Its working directory; by default this process's.
  std::string directory{};
  /// Only there to end a hang: past it the child is killed, and the wait throws.
  std::chrono::seconds time_limit{60};
};

struct ChildResult {
  int status = -1;  // -1 if a signal ended it
  int signal = 0;   // 0 if it exited
  std::string out;
  std::string err;
};

/// Shows all of it, for `EXPECT_EQ(result.status, 0) << result`.
std::ostream& operator<<(std::ostream& stream, const ChildResult& result);

/// A running program. It is killed if it has not finished when this is destroyed.
class Child {
 public:
  /// `command` is a path, or a name in PATH, and its arguments. Throws if it cannot be started.
  explicit Child(const std::vector<std::string>& command, const ChildOptions& options = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Waits until its standard output holds `text`. Throws if it ends first.
  void await_output(std::string_view text);
  void send_signal(int signal) const;
  /// Waits for its output to end and for it to exit.
  ChildResult finish();

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { reset(); }
    void reset(int number = -1) noexcept;
    [[nodiscard]] int get() const noexcept { return number_; }

   private:
    int number_ = -1;
  };

  /// Returns false once both streams have ended.
  bool read_more();
  [[noreturn]] void give_up(const std::string& why) const;

  std::chrono::steady_clock::time_point deadline_;
  Descriptor out_;
  Descriptor err_;
  pid_t id_ = 0;  // 0 once it has been reaped
  ChildResult result_;
};

inline ChildResult run_child(const std::vector<std::string>& command,
                             const ChildOptions& options = {}) {
  return Child(command, options).finish();
}

}  // namespace sinew::test

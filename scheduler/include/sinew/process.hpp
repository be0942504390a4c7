// Child processes. Arguments reach the program as they are: no shell sees them.
#pragma once

#include <memory>
#include <sinew/descriptor.hpp>
#include <string>
#include <vector>

namespace sinew {

/// Where one of a child's standard streams leads. `output` is for `error` alone.
enum class Stream : std::uint8_t { inherit, null, pipe, output };

struct ProcessOptions {
  Stream input = Stream::inherit;
  Stream output = Stream::inherit;
  Stream error = Stream::inherit;
  /// Empty: the parent's.
  std::string directory{};
  /// "NAME=value" entries, which add to the parent's or replace them.
  std::vector<std::string> environment{};
  /// Gives it a process group of its own. Until it has been waited for, send() and the destructor
  /// then reach its children too. The terminal's Ctrl-C no longer does.
  bool own_group = false;
  /// Open descriptors that the child gets as 3, 4 and so on, such as a Listener's number().
  std::vector<int> descriptors{};
};

struct ExitStatus {
  int code = 0;    // as a shell gives it: 128 + `signal` if a signal ended the process
  int signal = 0;  // or 0
  [[nodiscard]] bool succeeded() const noexcept { return code == 0; }
};

/// Owns a child. If that is still running at the end, it is killed and reaped. Any tasks and
/// threads may use a Process at once.
class Process {
  struct Child;

 public:
  /// `command[0]` is looked for in PATH unless it has a slash. Throws std::system_error, naming the
  /// program, if it cannot be started.
  explicit Process(const std::vector<std::string>& command, const ProcessOptions& options = {});
  Process(Process&&) noexcept;
  Process& operator=(Process&&) noexcept;
  ~Process();

  class [[nodiscard]] Waiting final : public DescriptorOperation {
   public:
    explicit Waiting(Child& child) noexcept;
    ExitStatus result() const;
    Awaited awaited() const noexcept override;

   private:
    bool perform(int number) override;

    Child* child_;
    ExitStatus status_;
  };

  /// Waits for its end; later calls give the same status. Read its pipes first, or in other tasks:
  /// a child whose pipe is full cannot end.
  ExitStatus wait() const { return sinew::wait(waiting()); }
  Waiting waiting() const;

  /// Does nothing once it has been waited for, so it cannot reach another process.
  void send(int signal) const noexcept;
  [[nodiscard]] int id() const noexcept;

  /// The parent's ends of the streams that are Stream::pipe. The others are closed.
  Descriptor input;
  Descriptor output;
  Descriptor error;

 private:
  std::unique_ptr<Child> child_;
};

struct CommandResult {
  ExitStatus status;
  std::string output;
};

/// Runs a program with no input, and collects its standard output. If the caller is cancelled, or
/// the output passes `limit` (EFBIG), the program is killed.
CommandResult run_command(const std::vector<std::string>& command, std::size_t limit = 64 << 20);

}  // namespace sinew

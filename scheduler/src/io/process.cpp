// Child processes: starting one with posix_spawn(), and awaiting its end through a descriptor.
#include <fcntl.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <optional>
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/coro/features.hpp>
#include <sinew/process.hpp>

#include "io/transfer.hpp"
#include "platform/thread.hpp"
#include "platform/unique_fd.hpp"

namespace sinew {
namespace {

using detail::or_cannot;
using detail::UniqueFd;

/// A shell reports death by a signal as this plus the signal's number.
constexpr int kSignalStatus = 128;
/// The number of pidfd_open(). It is the same on every architecture that Sinew supports, and absent
/// from old headers.
constexpr long kPidfdOpen = 434;

void require(int error) {
  if (error != 0) detail::cannot(error, "prepare a child process");
}

/// Everything that posix_spawn() is told.
class SpawnSettings {
 public:
  /// The child's descriptors will all be below `end_of_targets`.
  explicit SpawnSettings(int end_of_targets) noexcept : end_of_targets_(end_of_targets) {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
  }

  /// Connects one of the child's standard streams. Returns the parent's end, if it is a pipe.
  Descriptor redirect(int stream, Stream to) {
    if (to == Stream::null) {
      require(posix_spawn_file_actions_addopen(&actions_, stream, "/dev/null", O_RDWR, 0));
    } else if (to == Stream::output) {
      if (stream != STDERR_FILENO) detail::misuse("only a child's error can lead to its output");
      require(posix_spawn_file_actions_adddup2(&actions_, STDOUT_FILENO, stream));
    }
    if (to != Stream::pipe) return {};

    std::array<int, 2> ends{};
    or_cannot(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    if (stream == STDIN_FILENO) std::swap(ends[0], ends[1]);
    const UniqueFd theirs(ends[1]);
    Descriptor ours(ends[0]);
    pass(theirs.get(), stream);
    return ours;
  }

  /// Gives the child the descriptor `number` as `target`.
  void pass(int number, int target) {
    // From a duplicate above every target, or one dup2() could overwrite another's source.
    UniqueFd raised(or_cannot(fcntl(number, F_DUPFD_CLOEXEC, end_of_targets_), "pass descriptor ",
                              std::to_string(number), " to a child process"));
    childs_ends_.push_back(std::move(raised));
    require(posix_spawn_file_actions_adddup2(&actions_, childs_ends_.back().get(), target));
  }

  pid_t start(const std::vector<std::string>& command, const ProcessOptions& options) {
    if (!options.directory.empty()) {
      require(posix_spawn_file_actions_addchdir_np(&actions_, detail::c_string(options.directory)));
    }
    // Servers block signals and ignore SIGPIPE, which their children do not expect.
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    constexpr short kFlags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    posix_spawnattr_setflags(&attributes_,
                             options.own_group ? kFlags | POSIX_SPAWN_SETPGROUP : kFlags);

    std::vector<char*> arguments = pointers_to(command);
    arguments.push_back(nullptr);
    const std::vector<char*> environment = environment_with(options.environment);
    pid_t id = 0;
    const int error = blocking([&] {
      return posix_spawnp(&id, arguments[0], &actions_, &attributes_, arguments.data(),
                          environment.data());
    });
    if (error != 0) {
      detail::cannot(error, "start ", command[0], options.directory.empty() ? "" : " in ",
                     options.directory);
    }
    return id;
  }

 private:
  static std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (const std::string& text : texts)
      pointers.push_back(const_cast<char*>(detail::c_string(text)));
    return pointers;
  }

  static std::vector<char*> environment_with(const std::vector<std::string>& additions) {
    std::vector<char*> entries = pointers_to(additions);
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view inherited(*entry);
      const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
      const auto replaces = [&](const std::string& added) { return added.starts_with(name); };
      if (std::ranges::none_of(additions, replaces)) entries.push_back(*entry);
    }
    entries.push_back(nullptr);
    return entries;
  }

  int end_of_targets_;
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::vector<UniqueFd> childs_ends_;
};

}  // namespace

/// The child's id cannot be reused until it is reaped. Reaping and sending signals both happen
/// under `lock`, so no signal reaches another process.
struct Process::Child {
  Child() noexcept = default;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id == 0 || parent != getpid()) return;
    const detail::ErrnoKeeper keeper;
    send(SIGKILL);
    if (ended.is_open()) {
      const Shield shield;
      sinew::wait(ended.readable());
    }
    watcher.join();
    reap();
  }

  /// Makes `ended`, from a pidfd or else from an eventfd that a thread writes to.
  void monitor_end() {
    if (coro::feature_enabled("pidfd")) {
      const auto number = static_cast<int>(syscall(kPidfdOpen, id, 0));
      if (number >= 0) {
        ended = Descriptor(number);
        return;
      }
    }
    // Before Linux 5.3, the only way to hear of one child's end is to block for it.
    ended = Descriptor(or_cannot(eventfd(0, EFD_CLOEXEC), "watch a child process"));
    try {
      watcher.start<&Child::await_end>({.name = "sinew-child", .cpus{}, .realtime_priority = 0},
                                       *this);
    } catch (...) {
      ended = {};
      throw;
    }
  }

  void await_end() noexcept {
    siginfo_t unused;
    TEMP_FAILURE_RETRY(waitid(P_PID, static_cast<id_t>(id), &unused, WEXITED | WNOWAIT));
    eventfd_write(ended.number(), 1);
  }

  /// Collects the status of a child that has ended. Returns 0 or an error number.
  int reap() noexcept {
    const std::lock_guard locked(lock);
    if (reap_error) return *reap_error;
    int raw = 0;
    const auto found = TEMP_FAILURE_RETRY(waitpid(id, &raw, 0));
    status.signal = WIFSIGNALED(raw) ? WTERMSIG(raw) : 0;
    status.code = status.signal != 0 ? kSignalStatus + status.signal : WEXITSTATUS(raw);
    return reap_error.emplace(found < 0 ? errno : 0);
  }

  void send(int signal) noexcept {
    const detail::ErrnoKeeper keeper;
    const std::lock_guard locked(lock);
    if (!reap_error) kill(has_own_group ? -id : id, signal);
  }

  const pid_t parent = getpid();
  pid_t id = 0;
  bool has_own_group = false;
  /// Readable once the child has ended.
  Descriptor ended;
  detail::Thread watcher;
  std::mutex lock;
  /// Set once it has been reaped: 0 or waitpid()'s error number.
  std::optional<int> reap_error;
  ExitStatus status;
};

Process::Process(const std::vector<std::string>& command, const ProcessOptions& options)
    : child_(std::make_unique<Child>()) {
  if (command.empty()) detail::misuse("a Process needs a program to run");
  int target = STDERR_FILENO + 1;
  SpawnSettings settings(target + static_cast<int>(options.descriptors.size()));
  for (const int number : options.descriptors) settings.pass(number, target++);
  input = settings.redirect(STDIN_FILENO, options.input);
  output = settings.redirect(STDOUT_FILENO, options.output);
  error = settings.redirect(STDERR_FILENO, options.error);
  child_->has_own_group = options.own_group;
  child_->id = settings.start(command, options);
  child_->monitor_end();
}

Process::Process(Process&&) noexcept = default;
Process& Process::operator=(Process&&) noexcept = default;
Process::~Process() = default;

Process::Waiting Process::waiting() const {
  if (!child_) detail::misuse("this Process has been moved from");
  return Waiting(*child_);
}

void Process::send(int signal) const noexcept {
  if (child_) child_->send(signal);
}

int Process::id() const noexcept { return child_ ? child_->id : 0; }

Process::Waiting::Waiting(Child& child) noexcept
    : DescriptorOperation(child.ended, Direction::read), child_(&child) {}

bool Process::Waiting::perform(int number) {
  if (detail::poll_now(number, POLLIN) == 0) return false;
  error_ = child_->reap();
  status_ = child_->status;
  return true;
}

Awaited Process::Waiting::awaited() const noexcept {
  return {.action = "for the end of process", .number = child_->id};
}

ExitStatus Process::Waiting::result() const {
  if (error_ != 0) detail::cannot(error_, "get a child's exit status");
  return status_;
}

CommandResult run_command(const std::vector<std::string>& command, std::size_t limit) {
  const Process process(command, {.input = Stream::null, .output = Stream::pipe});
  std::string output = detail::read_to_end(process.output, command[0], limit, 0);
  return {process.wait(), std::move(output)};
}

}  // namespace sinew

#include "support/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <sstream>
#include <system_error>
#include <utility>

namespace sinew::test {
namespace {

template <class T>
T checked(T result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(std::vector<std::string> entries) {
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    const auto sets_it = [name](const std::string& given) { return given.starts_with(name); };
    if (std::ranges::none_of(entries, sets_it)) entries.emplace_back(entry);
  }
  return entries;
}

pid_t spawn(const std::vector<std::string>& command, const ChildOptions& options,
            const std::array<int, 3>& streams) {
  const std::vector<std::string> environment = environment_with(options.environment);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> variables = pointers_to(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int target = 0;
  for (const int stream : streams) posix_spawn_file_actions_adddup2(&actions, stream, target++);
  if (!options.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());
  }

  // A shell's background jobs ignore SIGINT, and the child would inherit that.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  pid_t id = 0;
  const int error =
      posix_spawnp(&id, arguments[0], &actions, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
  return id;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const ChildResult& result) {
  return stream << "status " << result.status << ", signal " << result.signal << "\n-- stdout:\n"
                << result.out << "-- stderr:\n"
                << result.err;
}

void Child::Descriptor::reset(int number) noexcept {
  if (const int old = std::exchange(number_, number); old >= 0) close(old);
}

Child::Child(const std::vector<std::string>& command, const ChildOptions& options)
    : deadline_(std::chrono::steady_clock::now() + options.time_limit) {
  Descriptor input;
  input.reset(checked(memfd_create("input", MFD_CLOEXEC), "memfd_create"));
  checked(pwrite(input.get(), options.input.data(), options.input.size(), 0), "pwrite");

  const auto connect = [](Descriptor& reader, Descriptor& writer) {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "pipe2");
    reader.reset(ends[0]);
    writer.reset(ends[1]);
  };
  Descriptor out;
  Descriptor err;
  connect(out_, out);
  connect(err_, err);
  id_ = spawn(command, options, {input.get(), out.get(), err.get()});
}

Child::~Child() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Child::await_output(std::string_view text) {
  while (result_.out.find(text) == std::string::npos) {
    if (!read_more()) give_up("ended without printing " + std::string(text));
  }
}

void Child::send_signal(int signal) const {
  if (id_ == 0) give_up("has already finished");
  checked(kill(id_, signal), "kill");
}

ChildResult Child::finish() {
  if (id_ == 0) return result_;
  while (read_more()) {
  }
  int status = 0;
  checked(TEMP_FAILURE_RETRY(waitpid(id_, &status, 0)), "waitpid");
  id_ = 0;
  if (WIFEXITED(status)) result_.status = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) result_.signal = WTERMSIG(status);
  return result_;
}

bool Child::read_more() {
  if (out_.get() < 0 && err_.get() < 0) return false;
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now());
  if (left.count() <= 0) give_up("ran past its time limit");

  std::array<pollfd, 2> streams{{{out_.get(), POLLIN, 0}, {err_.get(), POLLIN, 0}}};
  checked(TEMP_FAILURE_RETRY(poll(streams.data(), streams.size(), static_cast<int>(left.count()))),
          "poll");
  const auto drain = [](Descriptor& stream, std::string& text) {
    std::array<char, 4096> buffer{};
    const ssize_t size = checked(read(stream.get(), buffer.data(), buffer.size()), "read");
    if (size == 0) stream.reset();
    text.append(buffer.data(), static_cast<std::size_t>(size));
  };
  if (streams[0].revents != 0) drain(out_, result_.out);
  if (streams[1].revents != 0) drain(err_, result_.err);
  return true;
}

void Child::give_up(const std::string& why) const {
  std::ostringstream message;
  message << "the child " << why << ": " << result_;
  throw std::runtime_error(message.str());
}

}  // namespace sinew::test

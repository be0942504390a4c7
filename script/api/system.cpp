// The members of `script` that reach beyond the robot: files and the shell.
//
// TRIK's runtime is silent when one of these fails, and programs rely on being able to go on. So a
// failure gives a warning, not an error.
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/process.hpp>
#include <sinew/sleep.hpp>

#include "api/files.hpp"
#include "api/objects.hpp"

namespace sinew::api {
namespace {

using namespace std::chrono_literals;

/// A shell command that ends within this takes no virtual time, so that the run repeats. After it,
/// virtual time follows the real clock, so that other threads and a time limit can end the command.
constexpr Duration kQuickCommand = 250ms;
/// How often a shell command in virtual time is checked for a stop.
constexpr Duration kPollInterval = 2ms;

template <class Work>
void warn_on_failure(Caller& caller, Work work) {
  try {
    work();
  } catch (const std::system_error& error) {
    caller.warn(error.what());
  }
}

/// Empty, with a notice, if the file cannot be read.
std::string read_file(Caller& caller, const std::string& name) {
  std::string bytes;
  warn_on_failure(caller, [&] {
    const std::optional<std::string> path = Files::of(caller).find(name);
    if (!path) return caller.warn("there is no file to read: " + name);
    // A third of the free memory: the text is held here once, and the engine may need two bytes for
    // each character.

    try {
      bytes = Files::read(*path, caller.program().memory->room() / 3);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_too_large) throw;
      throw std::length_error("out of memory: " + name + " is too large to read");
    }
  });
  return hal::read_text(bytes, name, caller.program().settings.encoding);
}

void write_bytes(Caller& caller, const std::string& name, const std::string& bytes) {
  warn_on_failure(caller, [&] { Files::of(caller).append(name, bytes); });
}

// Virtual time stands still only during blocking(), so the wait for the process is made there.
void await_end(const Process& process) {
  if (!time_is_virtual()) return static_cast<void>(process.wait());
  const auto ends_soon = [&] { return with_timeout(kPollInterval, [&] { process.wait(); }); };
  for (Duration waited{0}; !blocking(ends_soon); waited += kPollInterval) {
    if (waited >= kQuickCommand) sleep_for(kPollInterval);
  }
}

}  // namespace

void read_all(Call& call, const std::string& name) {
  const std::shared_ptr<const std::string>& data = call.caller.program().settings.data;
  if (!data) return call.give_lines(read_file(call.caller, name));
  call.caller.charge_turn();
  call.give_lines(*data);
}

// The text is written in the encoding in which it will be read back.
void write_text(Caller& caller, const std::string& name, const std::string& text) {
  write_bytes(caller, name, hal::encode_text(text, caller.program().settings.encoding));
}

void write_data(Caller& caller, const std::string& name, const std::vector<int>& numbers) {
  std::string bytes(numbers.size(), '\0');
  std::ranges::transform(numbers, bytes.begin(), [](int n) { return static_cast<char>(n); });
  write_bytes(caller, name, bytes);
}

void remove_file(Caller& caller, const std::string& name) {
  warn_on_failure(caller, [&] { Files::of(caller).remove(name); });
}

// The command's output goes to standard error, because standard output is for print() alone. A
// command that is not awaited runs as a grandchild of this process, so that it can outlive the
// program and leave no zombie.
void run_shell(Caller& caller, const std::string& command, std::optional<bool> awaited) {
  caller.charge_turn();
  if (!caller.thread().options().sandbox.allow_shell) {
    return caller.warn("the shell is not allowed, so this was not run: " + command);
  }
  const char* const starter =
      awaited.value_or(false) ? R"(exec sh -c -- "$0" >&2)" : R"(sh -c -- "$0" >&2 &)";
  warn_on_failure(caller, [&] {
    await_end(Process({"sh", "-c", starter, command}, {.input = Stream::null, .own_group = true}));
  });
}

}  // namespace sinew::api

#include "cli/console.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace sinew::cli {
namespace {

/// After Ctrl-C, for output whose reader may be gone.
constexpr Duration kLastOutput = std::chrono::seconds(1);

/// How notices begin that an option would have avoided.
constexpr std::array<std::pair<std::string_view, const char*>, 2> kRemedies{
    {{"the shell is not allowed", " (see --allow-shell)"},
     {"the network is not allowed", " (see --allow-network)"}}};

std::mutex console_mutex;
bool status_is_shown = false;  // under `console_mutex`

void write_to(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
}

/// With `console_mutex` held.
void erase_status() {
  if (std::exchange(status_is_shown, false)) write_to(stderr, "\r\x1b[K");
}

void tell_notice(const script::Script& /*script*/, std::string_view line) {
  std::string message = "sinew: " + std::string(line);
  for (const auto& [beginning, remedy] : kRemedies) {
    if (line.starts_with(beginning)) message += remedy;
  }
  tell(message);
}

}  // namespace

void tell(const std::string& message) {
  // A message may quote a stranger's program, which must not command the terminal.
  std::string line = message + '\n';
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; };
  std::ranges::replace_if(line, is_control, '?');
  const std::lock_guard lock(console_mutex);
  erase_status();
  std::fflush(stdout);
  write_to(stderr, line);
}

// Whoever holds the mutex may be waiting for a reader, and the caller must stay free for Ctrl-C.
void show_status(const std::string& line) {
  const std::unique_lock lock(console_mutex, std::try_to_lock);
  if (!lock) return;
  erase_status();
  write_to(stderr, line);
  status_is_shown = !line.empty();
}

script::Observer console(bool at_once) {
  return {.output =
              [at_once](const script::Script& /*script*/, std::string_view text) {
                const std::lock_guard lock(console_mutex);
                erase_status();
                write_to(stdout, text);
                if (at_once) std::fflush(stdout);
              },
          .notice = tell_notice};
}

void stop_and_flush(script::Runner& runner) {
  const Shield shield;
  runner.stop();
  if (!with_timeout(kLastOutput, [&] { runner.flush(); })) std::_Exit(kInterrupted);
}

// A write that waits for a reader cannot be cancelled, and holds the stream's lock.
void exit_if_output_is_stuck() {
  std::thread([] {
    while (true) {
      for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        pollfd writable{.fd = stream, .events = POLLOUT, .revents = 0};
        const auto patience = static_cast<int>(kLastOutput / std::chrono::milliseconds(1));
        if (poll(&writable, 1, patience) == 0) std::_Exit(kInterrupted);
      }
      std::this_thread::sleep_for(kLastOutput / 10);
    }
  }).detach();
}

ExitStatus status_of(const std::function<ExitStatus()>& command) {
  try {
    const ExitStatus status = command();
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    tell("sinew: not all of the program's output could be written");
    return std::max(status, kScriptFailed);
  } catch (const hal::InputError& error) {
    tell(error.what());
    return kBadUsage;
  } catch (const Cancelled&) {
    tell("sinew: interrupted");
    return kInterrupted;
  } catch (const std::exception& error) {
    tell(std::string("sinew: ") + error.what());
    return kScriptFailed;
  }
}

}  // namespace sinew::cli

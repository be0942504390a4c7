// Writes to standard output and error, and keeps a full pipe from blocking the exit.
#include "cli/console.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <sinew/blocking.hpp>
#include <thread>

namespace sinew::cli {
namespace {

/// How long after a signal a command waits for its output to be read. The reader may be gone.
constexpr Duration kOutputTimeout = std::chrono::seconds(1);
constexpr Duration kCheckPeriod = kOutputTimeout / 10;

/// The beginnings of notices that an option would have avoided, and the hint to add to each.
constexpr std::array<std::pair<std::string_view, const char*>, 2> kOptionHints{
    {{"the shell is not allowed", " (see --allow-shell)"},
     {"the network is not allowed", " (see --allow-network)"}}};

std::mutex console_mutex;
bool status_is_shown = false;  // under `console_mutex`
std::atomic<unsigned> pieces_written = 0;

/// Writes in pieces, so that a slow reader's progress shows during one long text.
void write_to(std::FILE* stream, std::string_view text) {
  constexpr std::size_t kPiece = 4096;
  for (std::size_t start = 0; start < text.size(); start += kPiece) {
    const std::string_view piece = text.substr(start, kPiece);
    std::fwrite(piece.data(), 1, piece.size(), stream);
    ++pieces_written;
  }
}

/// Whether a stream stays full for `kOutputTimeout`, and takes nothing. Polling alone cannot tell,
/// since a blocked writer fills at once whatever room a slow reader makes.
bool output_is_stuck() {
  return std::ranges::any_of(std::array{STDOUT_FILENO, STDERR_FILENO}, [](int stream) {
    const unsigned before = pieces_written;
    pollfd writable{.fd = stream, .events = POLLOUT, .revents = 0};
    const auto timeout = static_cast<int>(kOutputTimeout / std::chrono::milliseconds(1));
    return poll(&writable, 1, timeout) == 0 && pieces_written == before;
  });
}

/// With `console_mutex` held.
void erase_status() {
  if (std::exchange(status_is_shown, false)) write_to(stderr, "\r\x1b[K");
}

void print_notice(const script::Script& /*script*/, std::string_view line) {
  std::string message = "sinew: " + std::string(line);
  for (const auto& [beginning, hint] : kOptionHints) {
    if (line.starts_with(beginning)) message += hint;
  }
  print_message(message);
}

}  // namespace

void print_message(const std::string& message) {
  // A message may quote a stranger's program, whose escape sequences must not reach the terminal.
  std::string line = message + '\n';
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; };
  std::ranges::replace_if(line, is_control, '?');
  const std::lock_guard lock(console_mutex);
  erase_status();
  std::fflush(stdout);
  write_to(stderr, line);
}

// The holder of the mutex may be blocked on a full pipe, and the caller must stay free to handle
// Ctrl-C. So the status line is skipped if the mutex is taken.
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
          .notice = print_notice};
}

void stop_and_flush(script::Runner& runner) {
  const Shield shield;
  runner.stop();
  while (!with_timeout(kCheckPeriod, [&] { runner.flush(); })) {
    if (blocking(output_is_stuck)) std::_Exit(kInterrupted);
  }
}

// A write to a full pipe cannot be cancelled, and holds the stream's lock. So a separate thread
// watches the descriptors, and exits without flushing.
void exit_if_output_is_stuck() {
  std::thread([] {
    while (!output_is_stuck()) std::this_thread::sleep_for(kCheckPeriod);
    std::_Exit(kInterrupted);
  }).detach();
}

ExitStatus status_of(const std::function<ExitStatus()>& command) {
  try {
    const ExitStatus status = command();
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    print_message("sinew: not all of the program's output could be written");
    return std::max(status, kScriptFailed);
  } catch (const hal::InputError& error) {
    print_message(error.what());
    return kBadUsage;
  } catch (const Cancelled&) {
    print_message("sinew: interrupted");
    return kInterrupted;
  } catch (const std::exception& error) {
    print_message(std::string("sinew: ") + error.what());
    return kScriptFailed;
  }
}

}  // namespace sinew::cli

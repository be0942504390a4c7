// `sinew send`: a client of the control port that uploads a program, runs it and relays its output.
#include <sinew/blocking.hpp>
#include <sinew/hal/net/framed_connection.hpp>
#include <sinew/hal/project.hpp>
#include <sinew/hal/text.hpp>
#include <sinew/serve/send.hpp>
#include <sinew/socket.hpp>

#include "server/script_folder.hpp"

namespace sinew::serve {
namespace {

using namespace std::chrono_literals;

/// The timeout for connecting, for an idle connection, and for the confirmation of a stop. A robot
/// allows its clients the same.
constexpr Duration kTimeout = 5s;
/// Output is flushed when nothing more has arrived, or when there is this much.
constexpr std::size_t kBatch = 64 << 10;

Socket connect(const SendOptions& options) {
  auto socket = with_timeout(kTimeout, [&] { return Socket::connect(options.host, options.port); });
  if (!socket) throw std::runtime_error("no answer from " + options.host);
  return std::move(*socket);
}

/// Reads a robot's replies to "follow", the file, "version" and perhaps "run". TRIK's own runtime
/// ignores "follow". Whatever a robot sends before its first reply comes from an earlier program,
/// and is skipped.
class Follower {
 public:
  Follower(hal::net::FramedConnection& connection, const SendOptions& options) noexcept
      : connection_(connection), options_(options) {}

  /// Returns whether the program succeeded, or nothing if the connection ends first.
  std::optional<bool> listen() {
    std::optional<bool> success;
    try {
      while (!success) {
        const std::optional<std::string_view> frame = connection_.receive();
        if (!frame) break;
        success = handle_frame(*frame);
        if (connection_.is_drained() || output_.size() >= kBatch) flush_output();
      }
    } catch (const hal::net::ProtocolError& error) {
      flush_output();
      throw std::runtime_error("gave up on " + options_.host + ": " + error.what());
    }
    flush_output();
    return success;
  }

 private:
  /// Returns the result once a frame has decided it.
  std::optional<bool> handle_frame(std::string_view frame) {
    if (frame == "following") {
      followed_ = answered_ = true;
    } else if (frame.starts_with("version: ")) {
      if (!options_.run) return true;
      if (!std::exchange(answered_, true)) {
        log_line("this robot does not say when a program ends; Ctrl-C stops it");
      }
    } else if (!answered_) {
      return std::nullopt;
    } else if (hal::take_prefix(frame, "print: ")) {
      output_ += frame;
    } else if (hal::take_prefix(frame, "info: ")) {
      log_line(frame);
    } else if (hal::take_prefix(frame, "dropped: ")) {
      log_line(frame);
      complete_ = false;
    } else if (hal::take_prefix(frame, "error: ")) {
      log_line(frame);
      if (!followed_) return false;
    } else if (hal::take_prefix(frame, "ended: ")) {
      if (frame == "stopped") log_line("the program was stopped");
      return complete_ && (frame == "finished" || frame == "stopped");
    }
    return std::nullopt;
  }

  // The next two call the user's functions on the blocking pool, so keep-alives go on if those
  // block.

  void flush_output() {
    if (!output_.empty() && options_.output) blocking([this] { options_.output(output_); });
    output_.clear();
  }

  void log_line(std::string_view line) {
    flush_output();
    if (options_.log) blocking([&] { options_.log(line); });
  }

  hal::net::FramedConnection& connection_;
  const SendOptions& options_;
  std::string output_;
  /// The robot has replied, so what follows concerns this program.
  bool answered_ = false;
  /// The robot knows "follow", and so will report the program's end.
  bool followed_ = false;
  /// No output was dropped.
  bool complete_ = true;
};

struct Upload {
  std::string name;
  std::string contents;
};

Upload upload_for(const SendOptions& options) {
  const std::string& file = options.file;
  const std::string name = file.substr(file.rfind('/') + 1);
  if (hal::is_project_name(file)) {
    std::string program = hal::Project::load(file).program();
    if (program.size() > hal::net::kFileLimit) {
      throw hal::InputError(file + ": its program is larger than the limit of " +
                            std::to_string(hal::net::kFileLimit >> 20) + " MiB");
    }
    return {name.substr(0, name.rfind('.')) + ".js", std::move(program)};
  }
  std::string contents = hal::read_input_file(file, hal::net::kFileLimit >> 20);
  if (is_javascript(file)) contents = js::Source(file, contents, options.encoding).text();
  return {name, std::move(contents)};
}

}  // namespace

bool send(const SendOptions& options) {
  const auto [name, contents] = upload_for(options);
  check_script_name(name);

  Scheduler scheduler({.processors = 1});
  hal::net::ConnectionBudgets budgets;
  hal::net::FramedConnection connection(scheduler, budgets, connect(options),
                                        hal::net::kControlFrameLimit, kTimeout);
  connection.send("follow");
  connection.send("file:" + name + ':', contents);
  connection.send("version");
  if (options.run) connection.send("run:", name);

  std::optional<bool> success;
  std::exception_ptr error;
  const hal::net::BackgroundTask follower(scheduler, {.name = "follower"}, [&] {
    try {
      success = Follower(connection, options).listen();
    } catch (const std::exception&) {
      error = std::current_exception();
    }
  });
  try {
    follower.join();
  } catch (const Cancelled&) {
    if (!options.run) throw;
    // The robot closes its end only after it has executed the stop, which is the confirmation.
    connection.send("stop");
    connection.end_output();
    const Shield shield;
    const bool confirmed = with_timeout(kTimeout, [&] { follower.join(); }) && !error;
    if (!confirmed && options.log) options.log("the robot did not confirm the stop");
    throw;
  }
  if (error) std::rethrow_exception(error);
  if (!success) throw std::runtime_error(options.host + " closed the connection");
  return *success;
}

}  // namespace sinew::serve

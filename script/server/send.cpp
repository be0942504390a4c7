#include <sinew/blocking.hpp>
#include <sinew/serve/send.hpp>
#include <sinew/socket.hpp>

#include <sinew/hal/text.hpp>
#include "serve/limits.hpp"
#include "serve/link.hpp"
#include "serve/script_folder.hpp"

namespace sinew::serve {
namespace {

using namespace std::chrono_literals;

/// For a connection, a silence, and the confirmation of a stop. It is what the robot gives us.
constexpr Duration kPatience = 5s;
/// Output is passed on when nothing more has arrived, or there is this much.
constexpr std::size_t kBatch = 64 << 10;

Socket connect(const SendOptions& options) {
  auto socket =
      with_timeout(kPatience, [&] { return Socket::connect(options.host, options.port); });
  if (!socket) throw std::runtime_error("no answer from " + options.host);
  return std::move(*socket);
}

/// Hears a robot out. It has been sent "follow", the file and "version", and perhaps "run".
/// TRIK's own runtime ignores "follow", and what any robot says before it answers is old news.
class Follower {
 public:
  Follower(Link& link, const SendOptions& options) noexcept : link_(link), options_(options) {}

  /// Nothing if the connection ends first.
  std::optional<bool> listen() {
    std::optional<bool> success;
    try {
      while (!success) {
        const std::optional<std::string_view> frame = link_.receive();
        if (!frame) break;
        success = hear(*frame);
        if (link_.is_drained() || output_.size() >= kBatch) pass_output_on();
      }
    } catch (const ProtocolError& error) {
      pass_output_on();
      throw std::runtime_error("gave up on " + options_.host + ": " + error.what());
    }
    pass_output_on();
    return success;
  }

 private:
  std::optional<bool> hear(std::string_view frame) {
    if (frame == "following") {
      followed_ = answered_ = true;
    } else if (frame.starts_with("version: ")) {
      if (!options_.run) return true;
      if (!std::exchange(answered_, true)) {
        remark("this robot does not say when a program ends; Ctrl-C stops it");
      }
    } else if (!answered_) {
      return std::nullopt;
    } else if (hal::take_prefix(frame, "print: ")) {
      output_ += frame;
    } else if (hal::take_prefix(frame, "info: ")) {
      remark(frame);
    } else if (hal::take_prefix(frame, "dropped: ")) {
      remark(frame);
      complete_ = false;
    } else if (hal::take_prefix(frame, "error: ")) {
      remark(frame);
      if (!followed_) return false;
    } else if (hal::take_prefix(frame, "ended: ")) {
      if (frame == "stopped") remark("the program was stopped");
      return complete_ && (frame == "finished" || frame == "stopped");
    }
    return std::nullopt;
  }

  // The keep-alives go on while these two wait.

  void pass_output_on() {
    if (!output_.empty() && options_.output) blocking([this] { options_.output(output_); });
    output_.clear();
  }

  void remark(std::string_view line) {
    pass_output_on();
    if (options_.log) blocking([&] { options_.log(line); });
  }

  Link& link_;
  const SendOptions& options_;
  std::string output_;
  bool answered_ = false;
  bool followed_ = false;
  bool complete_ = true;
};

}  // namespace

bool send(const SendOptions& options) {
  std::string contents = hal::read_input_file(options.file, kFileLimit >> 20);
  if (is_javascript(options.file))
    contents = js::Source(options.file, contents, options.encoding).text();
  const std::string name = options.file.substr(options.file.rfind('/') + 1);
  check_script_name(name);

  Scheduler scheduler({.processors = 1});
  LinkBudgets budgets;
  Link link(scheduler, budgets, connect(options), kControlFrameLimit, kPatience);
  link.send("follow");
  link.send("file:" + name + ':', contents);
  link.send("version");
  if (options.run) link.send("run:", name);

  std::optional<bool> success;
  std::exception_ptr error;
  const Background follower(scheduler, {.name = "follower"}, [&] {
    try {
      success = Follower(link, options).listen();
    } catch (const std::exception&) {
      error = std::current_exception();
    }
  });
  try {
    follower.await_end();
  } catch (const Cancelled&) {
    if (!options.run) throw;
    // The robot closes its end only after it has obeyed.
    link.send("stop");
    link.end_output();
    const Shield shield;
    const bool confirmed = with_timeout(kPatience, [&] { follower.await_end(); }) && !error;
    if (!confirmed && options.log) options.log("the robot did not confirm the stop");
    throw;
  }
  if (error) std::rethrow_exception(error);
  if (!success) throw std::runtime_error(options.host + " closed the connection");
  return *success;
}

}  // namespace sinew::serve

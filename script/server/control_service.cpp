// Parses and executes the control port's commands, on each client's own task.
#include "server/control_service.hpp"

#include <set>
#include <sinew/hal/net/limits.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::serve {
namespace {

using namespace std::chrono_literals;

/// The file name that errors show for code which has no file.
constexpr const char* kCommandName = "command";
/// Bounds the names that a client's `failed_uploads` holds. No program has this many files.
constexpr std::size_t kMostFailedUploads = 256;

bool has_front_panel(hal::Robot& robot) {
  return robot.find<hal::Display>() != nullptr && robot.find<hal::Keys>() != nullptr;
}

/// TRIK beeps when a file has arrived. A speaker that fails does not fail the upload.
void beep(hal::Robot& robot, net::AsyncLog& log) try {
  if (auto* const speaker = robot.find<hal::Speaker>()) speaker->play_tone(2500, 150ms);
} catch (const hal::DeviceError& error) {
  log(error.what());
}

/// Whether this is the script that Studio's Stop button sends after `stop`. It kills the sound
/// players and interpreters that a program may have left running on a real robot.
bool is_studio_clean_up(std::string_view code) {
  const auto take_kill = [&code](const std::string& name) {
    return hal::take_prefix(code, "script.system(\"killall " + name + "\");");
  };
  while (take_kill("aplay") || take_kill("vlc") || take_kill("python") || take_kill("mono")) {
    code = hal::trim_start(code, " \r\n");
    if (code.empty()) return true;
  }
  return false;
}

}  // namespace

struct ControlService::Client {
  Client(ControlService& owner, Socket socket)
      : control(owner),
        connection(owner.context_.connection(std::move(socket), net::kControlFrameLimit)),
        subscription(owner.broadcaster_, connection) {}
  ~Client() { control.end_code_of(*this); }

  ControlService& control;
  net::FramedConnection connection;
  OutputBroadcaster::Subscription subscription;
  /// Studio sends `run` without waiting for the upload's result. If the upload failed, the old file
  /// of that name must not run in its place.
  std::set<std::string, std::less<>> failed_uploads;
  std::optional<script::Run> last_run;
  /// The `program_id_` of that run.
  std::uint64_t program_id = 0;
};

ControlService::ControlService(net::NetworkContext& context, hal::Robot& robot,
                               const ServerOptions& options)
    : context_(context),
      robot_(robot),
      folder_(options.scripts_folder, options.javascript.encoding),
      config_version_(options.config_version),
      javascript_(options.javascript),
      allows_shell_(options.runner.program.sandbox.allow_shell),
      broadcaster_(context.log),
      screen_(options.start_screen && has_front_panel(robot)
                  ? std::make_unique<StartScreen>(context, robot, folder_, options.on_idle)
                  : nullptr),
      runner_(context.scheduler, robot, runner_options(options)) {}

script::RunnerOptions ControlService::runner_options(const ServerOptions& options) {
  script::RunnerOptions runner = options.runner;
  runner.program.sandbox.script_folder = options.scripts_folder;
  runner.observers.insert(
      runner.observers.begin(),
      {broadcaster_.observer(), {.ended = [this](const auto&, const auto&) { refresh_screen(); }}});
  return runner;
}

void ControlService::begin() {
  try {
    const std::string name = "autorun.js";
    if (std::optional<js::Source> source = folder_.load(name, javascript_.source_limit)) {
      const script::Body body = js::main_thread(std::move(*source), javascript_);
      start([&] { return runner_.run(body, name); });
    }
  } catch (const std::runtime_error& error) {
    context_.log(error.what());
  }
  if (!screen_) return;
  screen_task_.emplace(context_.scheduler, TaskOptions{.name = "start screen"}, [this] {
    screen_->serve(runner_, std::bind_front(&ControlService::run_from_screen, this));
  });
}

void ControlService::serve_client(Socket socket) {
  Client client(*this, std::move(socket));
  while (const std::optional<std::string_view> command = client.connection.receive()) {
    try {
      execute(client, *command);
    } catch (const net::ProtocolError&) {
      throw;
    } catch (const std::exception& error) {
      client.subscription.refuse(error.what());
    }
  }
  end_code_of(client);  // first, since finish() may wait for the peer
  client.connection.finish();
}

// An unknown command is ignored. TRIK's runtime does so, and clients rely on it.
void ControlService::execute(Client& client, std::string_view command) {
  if (command == "stop") {
    stop();
  } else if (command == "configVersion") {
    client.connection.send("configVersion: ", config_version_);
  } else if (command == "follow") {
    client.subscription.become_follower();
  } else if (hal::take_prefix(command, "file:")) {
    upload(client, command);
  } else if (hal::take_prefix(command, "run:")) {
    run_file(client, command);
  } else if (hal::take_prefix(command, "direct:")) {
    const script::Body body = direct_command(command);
    start_for(client, [&] { return runner_.run_direct(body); });
  } else if (hal::take_prefix(command, "directScript:")) {
    // Without a shell, no program can have left anything to clean up.
    if (!allows_shell_ && is_studio_clean_up(command)) return;
    const script::Body body = js::main_thread({kCommandName, command}, javascript_);
    start_for(client, [&] { return runner_.run_command(body); });
  }
}

void ControlService::upload(Client& client, std::string_view name_and_contents) {
  const std::size_t colon = name_and_contents.find(':');
  if (colon == std::string_view::npos) throw net::ProtocolError("it sent a file without a name");
  const std::string_view name = name_and_contents.substr(0, colon);
  try {
    folder_.store(name, name_and_contents.substr(colon + 1));
  } catch (const std::exception&) {
    client.failed_uploads.emplace(name.substr(0, net::kNameLimit));
    if (client.failed_uploads.size() > kMostFailedUploads)
      throw net::ProtocolError("too many of its uploads failed");
    throw;
  }
  client.failed_uploads.erase(std::string(name));
  refresh_screen();
  beep(robot_, context_.log);
}

void ControlService::run_file(Client& client, std::string_view name) {
  check_script_name(name);
  const std::string file(name);
  if (client.failed_uploads.contains(name)) {
    throw hal::InputError(file + ": not run, as its upload failed");
  }
  const script::Body body = js::main_thread(load(file), javascript_);
  start_for(client, [&] { return runner_.run(body, file); });
}

js::Source ControlService::load(const std::string& name) const {
  std::optional<js::Source> source = folder_.load(name, javascript_.source_limit);
  if (!source) throw hal::InputError(name + ": there is no such file in the scripts folder");
  return std::move(*source);
}

// There is no client to refuse, so a file that cannot be loaded becomes a program that fails. Its
// error then appears on the display like any other.
void ControlService::run_from_screen(const std::string& name) {
  script::Body body;
  try {
    body = js::main_thread(load(name), javascript_);
  } catch (const std::exception&) {
    body = [error = std::current_exception()](script::Thread&) { std::rethrow_exception(error); };
  }
  start([&] { return runner_.run(body, name); });
}

script::Body ControlService::direct_command(std::string_view code) {
  const std::size_t size = code.size();
  const auto release_charge = [this, size](void* /*nothing*/) { waiting_code_ -= size; };
  const std::size_t total = waiting_code_ += size;
  const std::shared_ptr<void> charge(nullptr, release_charge);
  if (total > net::kControlFrameLimit)
    throw std::length_error("too much direct code is waiting to run");
  return [charge, body = js::direct_command({kCommandName, code}, javascript_)](
             script::Thread& thread) { body(thread); };
}

// This waits for the program that was replaced to end, so that a flood of run commands cannot pile
// up programs.
void ControlService::start_for(Client& client, const std::function<script::Run()>& accept) {
  const auto [run, id] = start([&] { return client.subscription.begin(accept); });
  client.program_id = id;
  const std::optional<script::Run> replaced = std::exchange(client.last_run, run);
  if (replaced && &replaced->script() != &run.script()) replaced->wait();
}

std::pair<script::Run, std::uint64_t> ControlService::start(
    const std::function<script::Run()>& accept) {
  const std::lock_guard lock(mutex_);
  const auto screen_is_off = screen_ ? screen_->give_way() : std::unique_lock<std::mutex>();
  const script::Run run = accept();
  const bool is_direct = run.script().mode == script::Mode::direct;
  if (!std::exchange(latest_is_direct_, is_direct) || !is_direct) ++program_id_;
  return {run, program_id_};
}

void ControlService::stop() {
  {
    const std::lock_guard lock(mutex_);
    ++program_id_;
  }
  runner_.stop();
  refresh_screen();
}

// Without this, the motors would run on after the only client that knows of them has gone. A
// direct program is stopped even if its run is done, since commands that were queued behind an
// error begin another.
void ControlService::end_code_of(const Client& client) {
  if (!client.last_run) return;
  const script::Mode mode = client.last_run->script().mode;
  if (mode == script::Mode::normal || (mode == script::Mode::command && client.last_run->done())) {
    return;
  }
  const std::lock_guard lock(mutex_);
  if (client.program_id != program_id_) return;
  ++program_id_;
  runner_.request_stop();
  refresh_screen();
}

void ControlService::refresh_screen() {
  if (screen_) screen_->refresh();
}

}  // namespace sinew::serve

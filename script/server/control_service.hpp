// Studio's control port: uploads, runs, stops and direct commands.
//
// A direct command is a piece of code that Studio sends while it interprets a diagram itself.
// Successive ones run in one direct program, which lasts until it is stopped or replaced.
//
// Code that a client has sent to be run at once, by `direct:` or `directScript:`, is that client's
// remote control, and ends with its connection. A stored program runs on.
#pragma once

#include <sinew/hal/net/tcp_server.hpp>
#include <sinew/serve/server.hpp>

#include "server/output_broadcaster.hpp"
#include "server/script_folder.hpp"
#include "server/start_screen.hpp"

namespace sinew::serve {

/// Owns the runner. Any number of clients' tasks may be in serve_client() at once.
class ControlService {
 public:
  ControlService(net::NetworkContext& context, hal::Robot& robot, const ServerOptions& options);

  /// Starts autorun.js, if there is one, and then the start screen.
  void begin();
  /// Executes one client's commands until it disconnects. If the present program is code that the
  /// client has sent, that is then stopped.
  void serve_client(Socket socket);

  /// Turns the motors off at once.
  void request_stop() { runner_.request_stop(); }
  [[nodiscard]] OutputBroadcaster& broadcaster() noexcept { return broadcaster_; }

 private:
  struct Client;

  void execute(Client& client, std::string_view command);
  void upload(Client& client, std::string_view name_and_contents);
  void run_file(Client& client, std::string_view name);
  script::Body direct_command(std::string_view code);
  js::Source load(const std::string& name) const;
  void run_from_screen(const std::string& name);
  void start_for(Client& client, const std::function<script::Run()>& accept);
  /// Every program is started through this. Returns its run, and its `program_id_`.
  std::pair<script::Run, std::uint64_t> start(const std::function<script::Run()>& accept);
  void stop();
  void end_code_of(const Client& client);
  void refresh_screen();
  script::RunnerOptions runner_options(const ServerOptions& options);

  net::NetworkContext& context_;
  hal::Robot& robot_;
  const ScriptFolder folder_;
  const std::string config_version_;
  const js::Options javascript_;
  /// The total size of the direct commands that are queued.
  std::atomic<std::size_t> waiting_code_{0};
  const bool allows_shell_;
  /// Guards the next two, and is held while a program is started. It is taken before the start
  /// screen's and the broadcaster's. Nothing waits while holding it.
  std::mutex mutex_;
  /// Identifies the latest program. Each stop and each start increments it, except that successive
  /// direct commands share one.
  std::uint64_t program_id_ = 1;
  bool latest_is_direct_ = false;
  OutputBroadcaster broadcaster_;
  const std::unique_ptr<StartScreen> screen_;  // or null
  script::Runner runner_;
  std::optional<net::BackgroundTask> screen_task_;
};

}  // namespace sinew::serve

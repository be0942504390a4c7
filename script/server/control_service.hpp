// Studio's control port: uploads, runs, stops and direct commands.
//
// A direct command is a piece of code that Studio sends while it interprets a diagram itself.
// Successive ones run in one direct program, which lasts until it is stopped or replaced.
#pragma once

#include <sinew/hal/net/tcp_server.hpp>
#include <sinew/serve/server.hpp>

#include "server/output_broadcaster.hpp"
#include "server/script_folder.hpp"

namespace sinew::serve {

/// Owns the runner. Any number of clients' tasks may be in serve_client() at once.
class ControlService {
 public:
  ControlService(net::NetworkContext& context, hal::Robot& robot, const ServerOptions& options);

  /// Starts autorun.js, if there is one.
  void autorun();
  /// Executes one client's commands until it disconnects. If the client has sent commands to the
  /// present direct program, that is then stopped.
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
  void start(Client& client, const std::function<script::Run()>& begin);
  void stop();
  void end_direct_program_of(const Client& client);

  net::NetworkContext& context_;
  hal::Robot& robot_;
  const ScriptFolder folder_;
  const std::string config_version_;
  const js::Options javascript_;
  /// The total size of the direct commands that are queued.
  std::atomic<std::size_t> waiting_code_{0};
  const bool allows_shell_;
  /// Guards `direct_program_`, and is held while a program is started. Nothing waits while holding
  /// it.
  std::mutex mutex_;
  /// Identifies the present direct program, or the next if none runs. Each stop, and each start of
  /// another kind of program, increments it.
  std::uint64_t direct_program_ = 1;
  OutputBroadcaster broadcaster_;
  script::Runner runner_;
};

}  // namespace sinew::serve

// Studio's control port: uploads, runs, stops and direct commands.
#pragma once

#include <sinew/serve/server.hpp>

#include <sinew/hal/net/tcp_server.hpp>
#include "server/output_broadcaster.hpp"
#include "server/script_folder.hpp"

namespace sinew::serve {

/// Owns the runner. Any number of clients' tasks may be in serve_client() at once.
class ControlService {
 public:
  ControlService(hal::net::NetworkContext& context, hal::Robot& robot,
                 const ServerOptions& options);

  /// Starts autorun.js, if there is one.
  void autorun();
  /// Obeys one client until it leaves, and then ends the direct program if it has had a part in it.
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

  hal::net::NetworkContext& context_;
  hal::Robot& robot_;
  const ScriptFolder folder_;
  const std::string config_version_;
  const js::Options javascript_;
  std::atomic<std::size_t> waiting_code_{0};  // the bytes of the direct commands that are queued
  const bool allows_shell_;
  /// Guards `direct_program_`, and is held while a program is started. Nothing waits under it.
  std::mutex mutex_;
  /// Numbers the present or next direct program. Every stop and every other program adds one.
  std::uint64_t direct_program_ = 1;
  OutputBroadcaster broadcaster_;
  script::Runner runner_;
};

}  // namespace sinew::serve

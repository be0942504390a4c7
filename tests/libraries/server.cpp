#include "libraries/server.hpp"

#include "support/eventually.hpp"

namespace sinew::test {

Server::Server(std::vector<std::string> command, int stop_signal) : stop_signal_(stop_signal) {
  std::ranges::replace(command, std::string("PORT"), std::to_string(port()));
  command.insert(command.begin(), {"setpriv", "--pdeathsig=KILL"});  // in case the test crashes
  program_.emplace(command, ChildOptions{.time_limit = std::chrono::hours(1)});
  eventually([this] {
    const Raw client(socket(AF_INET, SOCK_STREAM, 0));
    return connect(client, address().data(), address().size()) == 0;
  });
}

Server::~Server() {
  if (!program_) return;
  program_->send_signal(stop_signal_);
  program_->finish();
}

std::vector<std::string> redis_command(const std::vector<std::string>& options) {
  std::vector<std::string> command{"redis-server", "--bind",    "127.0.0.1",     "--save", "",
                                   "--logfile",    "/dev/null", "--tcp-backlog", "4096"};
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

std::vector<std::string> without_root(std::vector<std::string> command) {
  if (geteuid() != 0) return command;
  const std::string id = std::to_string(kNobody);
  command.insert(command.begin(),
                 {"setpriv", "--reuid", id, "--regid", id, "--clear-groups", "--pdeathsig=KILL"});
  return command;
}

}  // namespace sinew::test

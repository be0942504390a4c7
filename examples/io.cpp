// Lines from a socket and from a child process, with a timeout and a signal.
#include <cstdio>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>

using namespace std::chrono_literals;

namespace {

void shout_back(const sinew::Socket& client) {
  sinew::BufferedReader lines(client);
  while (const auto line = lines.read_line()) client.write(std::string(*line) + "!\n");
}

void talk() {
  const sinew::Listener listener(sinew::Address::loopback());
  sinew::Scope scope;
  scope.go([&] { shout_back(listener.accept()); });

  const auto socket = sinew::Socket::connect(listener.address());
  socket.write("hello\n");
  sinew::BufferedReader replies(socket);
  std::printf("%s\n", std::string(replies.read_line().value_or("")).c_str());
  if (!sinew::with_timeout(10ms, [&] { replies.read_line(); })) std::puts("nothing more");
}

void supervise() {
  const sinew::SignalSet signals{SIGINT, SIGTERM};
  const sinew::Process child({"sort"}, {.input = sinew::Stream::pipe});
  child.input.write("pear\napple\n");
  child.input.close();

  sinew::select(sinew::on(child.waiting(), [] {}),
                sinew::on(signals.receiving(), [&](int signal) { child.send(signal); }));
  std::printf("sort gave %d\n", child.wait().code);
}

}  // namespace

int taskmain(int /*argc*/, char** /*argv*/) {
  talk();
  std::fflush(stdout);
  supervise();
  return 0;
}

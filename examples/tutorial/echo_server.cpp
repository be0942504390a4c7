// The first half of docs/cpp/tutorial.md: a server that sends each line back to its client.
#include <cstdio>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>
#include <string>

void echo(const sinew::Socket& client) {
  sinew::BufferedReader lines(client);
  while (const auto line = lines.read_line()) client.write(std::string(*line) + "\n");
}

int taskmain(int /*argc*/, char** /*argv*/) {
  const sinew::Listener listener(sinew::Address::loopback());
  std::printf("listening on %s\n", listener.address().to_string().c_str());
  std::fflush(stdout);

  sinew::Scope clients;
  while (true) clients.go(echo, listener.accept());
}

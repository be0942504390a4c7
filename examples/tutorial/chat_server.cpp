// The second half of docs/cpp/tutorial.md: a server that sends each line to all of its clients.
#include <cstdio>
#include <mutex>
#include <optional>
#include <set>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>
#include <string>

using namespace std::chrono_literals;

namespace {

/// The lines that are waiting to be written to one client.
using Outbox = sinew::Channel<std::string>;

class Room {
 public:
  void add(Outbox& outbox) {
    const std::lock_guard lock(mutex_);
    outboxes_.insert(&outbox);
  }
  void remove(Outbox& outbox) {
    const std::lock_guard lock(mutex_);
    outboxes_.erase(&outbox);
  }
  /// A client whose outbox is full misses the line.
  void broadcast(const std::string& line) {
    const std::lock_guard lock(mutex_);
    for (Outbox* const outbox : outboxes_) outbox->try_send(line + "\n");
  }

 private:
  sinew::Mutex mutex_;
  std::set<Outbox*> outboxes_;
};

/// Keeps an outbox in the room for as long as this object exists.
class Membership {
 public:
  Membership(Room& room, Outbox& outbox) : room_(&room), outbox_(&outbox) { room.add(outbox); }
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership() { room_->remove(*outbox_); }

 private:
  Room* room_;
  Outbox* outbox_;
};

std::optional<std::string> ask_name(const sinew::Socket& client, sinew::BufferedReader& lines) {
  return sinew::with_timeout(1min, [&] {
    client.write("What is your name?\n");
    return std::string(lines.read_line().value_or(""));
  });
}

void chat(Room& room, const sinew::Socket& client) {
  sinew::BufferedReader lines(client);
  const std::optional<std::string> name = ask_name(client, lines);
  if (!name || name->empty()) return;

  Outbox outbox(64);
  const Membership membership(room, outbox);
  sinew::Scope writer;  // declared last, so its task ends before the outbox is destroyed
  writer.go([&] {
    for (const std::string& line : outbox) client.write(line);
  });

  room.broadcast(*name + " joined");
  while (const auto line = lines.read_line()) {
    room.broadcast(*name + ": " + std::string(*line));
    sinew::sleep_for(10ms);  // a rate limit, so that one client cannot flood the outboxes
  }
  room.broadcast(*name + " left");
  outbox.close();
  writer.join();
}

void log_error(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dropped a client: %s\n", error.what());
  }
}

}  // namespace

int taskmain(int /*argc*/, char** /*argv*/) {
  const sinew::Listener listener(sinew::Address::loopback());
  std::printf("listening on %s\n", listener.address().to_string().c_str());
  std::fflush(stdout);

  Room room;
  sinew::Scope clients({.on_error = log_error});
  while (true) clients.go({.name = "client"}, chat, std::ref(room), listener.accept());
}

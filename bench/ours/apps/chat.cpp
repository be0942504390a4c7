// A chat server. Each room is a task that owns its list of members, and each client has a task that
// speaks and another that delivers what the room sends it.

#include <atomic>
#include <memory>
#include <sinew/channel.hpp>
#include <sinew/scope.hpp>
#include <sinew/select.hpp>
#include <sinew/wait_group.hpp>
#include <string>
#include <unordered_set>

#include "apps.hpp"

namespace bench {
namespace {

constexpr Count kRooms = 20;
constexpr Count kMembers = 25;

using Message = std::shared_ptr<const std::string>;
using Outbox = sinew::Channel<Message>;

struct Room {
  /// Ends when the last member has left.
  void run() {
    std::unordered_set<Outbox*> members;
    do {
      sinew::select(sinew::on(joins.receiving(),
                              [&](std::optional<Outbox*> member) {
                                if (member) members.insert(*member);
                              }),
                    sinew::on(leaves.receiving(),
                              [&](std::optional<Outbox*> member) {
                                if (member && members.erase(*member) > 0) (*member)->close();
                              }),
                    sinew::on(posts.receiving(), [&](const std::optional<Message>& message) {
                      if (!message) return;
                      // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order)
                      for (Outbox* const member : members) member->send(*message);
                    }));
    } while (!members.empty());
  }

  sinew::Channel<Outbox*> joins;
  sinew::Channel<Outbox*> leaves;
  sinew::Channel<Message> posts;
};

struct Chat {
  void serve(Count client, Count posts) {
    Room& room = rooms[static_cast<std::size_t>(client % kRooms)];
    Outbox outbox(32);
    sinew::Scope connection;
    connection.go([&] {
      Count sum = 0;
      for (const Message& message : outbox) sum += sum_of_bytes(*message);
      delivered += sum;
    });
    room.joins.send(&outbox);
    joining.done();
    joining.wait();
    Count sum = 0;
    for (Count i = 0; i < posts; ++i) {
      const auto message = std::make_shared<const std::string>(
          "user" + std::to_string(client) + ": this is message " + std::to_string(i));
      sum += sum_of_bytes(*message);
      room.posts.send(message);
    }
    posted += sum;
    speaking.done();
    speaking.wait();
    room.leaves.send(&outbox);
    connection.join();
  }

  std::vector<Room> rooms = std::vector<Room>(kRooms);
  // Nobody speaks before all have joined, or leaves early, so that the result can be checked.
  sinew::WaitGroup joining{kRooms * kMembers};
  sinew::WaitGroup speaking{kRooms * kMembers};
  std::atomic<Count> posted = 0;
  std::atomic<Count> delivered = 0;
};

}  // namespace

double app_chat(Count messages) {
  const auto start = Clock::now();
  Chat chat;
  sinew::Scope scope;
  for (Room& room : chat.rooms) scope.go([&room] { room.run(); });
  for (Count client = 0; client < kRooms * kMembers; ++client) {
    scope.go([&, client] { chat.serve(client, messages / (kRooms * kMembers)); });
  }
  scope.join();
  check(chat.posted > 0 && chat.delivered == kMembers * chat.posted, "a message was lost");
  return each(nanoseconds_since(start), messages);
}

}  // namespace bench

// Frames, and the connection that carries them.
#include <sinew/hal/net/framed_connection.hpp>

#include <sinew/hal/net/allow_list.hpp>
#include <sinew/hal/net/limits.hpp>
#include "peer.hpp"

namespace sinew::test {
namespace {

constexpr std::size_t kSmallLimit = 99;
constexpr const char* kRefused = "(refused)";

/// Feeds a parser pieces of the sizes that `next_size` gives.
Frames parse_in_pieces(std::string_view bytes, const std::function<std::size_t()>& next_size) {
  Frames frames;
  hal::net::FrameParser parser(kSmallLimit);
  try {
    while (!bytes.empty()) {
      const std::string copy(bytes.substr(0, next_size()));  // so that no piece outlasts its turn
      bytes.remove_prefix(copy.size());
      std::string_view piece = copy;
      while (const auto frame = parser.take(piece)) frames.emplace_back(*frame);
    }
  } catch (const hal::net::ProtocolError&) {
    frames.emplace_back(kRefused);
  }
  return frames;
}

/// The same rules, for bytes that are all there.
Frames parse_at_once(const std::string& bytes) {
  Frames frames;
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t end = std::min(bytes.find_first_not_of("0123456789", at), bytes.size());
    const bool is_number = end > at && end - at <= 10;
    const std::uint64_t length = is_number ? std::stoull(bytes.substr(at, end - at)) : 0;
    if (!is_number || length > kSmallLimit || (end < bytes.size() && bytes[end] != ':')) {
      frames.emplace_back(kRefused);
      break;
    }
    if (end + 1 + length > bytes.size()) break;
    frames.push_back(bytes.substr(end + 1, static_cast<std::size_t>(length)));
    at = end + 1 + frames.back().size();
  }
  return frames;
}

const Frames kSample{"version", "", "file:a.js:print('é');\r\n", "12:34", std::string(99, '7'), ""};

PLAIN_TEST(Frames, AreTheSameWhereverTheyAreCut) {
  const std::string bytes = framed(kSample);
  for (std::size_t size = 1; size <= bytes.size(); ++size) {
    ASSERT_EQ(parse_in_pieces(bytes, [size] { return size; }), kSample) << size;
  }
}

PLAIN_TEST(Frames, NothingBehindABadLengthCounts) {
  for (const std::string bad : {":", "-1:", "+4:", " 4:", "4 :", "0x4:", "100:", "00000000000:",
                                "18446744073709551620:", "POST / HTTP/1.1\r\nHost:"}) {
    EXPECT_EQ(parse_in_pieces("2:ok" + bad + "4:stop", [] { return 1; }), (Frames{"ok", kRefused}))
        << bad;
  }
}

PLAIN_TEST(Frames, DamagedStreamsGiveWhatTheRulesSay) {
  std::mt19937 random(8);
  int refusals = 0;
  const int rounds = scaled(20'000);
  for (int round = 0; round < rounds; ++round) {
    const std::string bytes = mutated(framed(kSample), random);
    const Frames frames = parse_in_pieces(bytes, [&] { return random() % 40 + 1; });
    ASSERT_EQ(frames, parse_at_once(bytes)) << bytes;
    refusals += static_cast<int>(std::ranges::count(frames, kRefused));
  }
  EXPECT_GT(refusals, rounds / 10);
  EXPECT_LT(refusals, rounds * 9 / 10);
}

std::string fault_in(hal::net::FramedConnection& connection) try {
  return std::string(connection.receive().value_or("the end"));
} catch (const hal::net::ProtocolError& error) {
  return error.what();
}

PLAIN_TEST(FramedConnection, SpeaksAfterThreeSecondsAndGivesUpAfterFive) {
  Scheduler scheduler({.virtual_time = true});
  const auto converse = [&] {
    auto [near, far] = Socket::pair();
    hal::net::ConnectionBudgets budgets;
    hal::net::FramedConnection connection(scheduler, budgets, std::move(near), kSmallLimit,
                                          hal::NetworkOptions().silence);
    Peer peer(std::move(far));
    const TimePoint began = now();
    const auto seconds = [began] { return (now() - began) / 1s; };
    Scope scope;
    const auto reader = scope.spawn([&] { return fault_in(connection); });

    EXPECT_EQ(peer.hear_any(), "keepalive");
    EXPECT_EQ(seconds(), 3);
    peer.socket.write("9:keep");  // a slow upload is no silence
    sleep_for(1s);
    connection.send("print: ", "x");
    EXPECT_EQ(peer.hear_any(), "print: x");
    EXPECT_EQ(peer.hear_any(), "keepalive");
    EXPECT_EQ(seconds(), 7);
    EXPECT_EQ(reader.join(), "it has fallen silent");
    EXPECT_EQ(seconds(), 8);
  };
  scheduler.spawn(converse).join();
}

PLAIN_TEST(FramedConnection, CutsOffAPeerThatNeverReads) {
  Scheduler scheduler({.processors = 1});
  auto [near, far] = Socket::pair();
  hal::net::ConnectionBudgets budgets;
  hal::net::FramedConnection connection(scheduler, budgets, std::move(near), kSmallLimit, 1h);
  const std::string megabyte(1 << 20, 'x');
  for (std::size_t sent = 0; sent < 3 * hal::net::kBacklogLimit; sent += megabyte.size()) {
    connection.send(megabyte);
  }
  EXPECT_EQ(fault_in(connection), "it does not read what it is sent");
}

PLAIN_TEST(FramedConnection, PeersThatDoNotReadShareOneBudgetAndLeaveEachOtherPeerItsShare) {
  Scheduler scheduler({.processors = 1});
  hal::net::ConnectionBudgets budgets;
  const std::string piece(16 << 10, 'x');
  for (int round = 0; round < 2; ++round) {  // the second finds the budget given back
    std::deque<Socket> deaf;
    std::deque<hal::net::FramedConnection> connections;
    std::size_t sent = 0;
    while (connections.size() < 8) {
      auto [near, far] = Socket::pair();
      deaf.push_back(std::move(far));
      connections.emplace_back(scheduler, budgets, std::move(near), kSmallLimit, 1h);
    }
    for (hal::net::FramedConnection& connection : connections) {
      const std::size_t before = sent;
      for (; connection.has_room(); sent += piece.size()) connection.send(piece);
      EXPECT_GE(sent - before, hal::net::kSharedBacklogLimit / 2 / connections.size());
    }
    EXPECT_GT(sent, hal::net::kSharedBacklogLimit);
    EXPECT_LT(sent, hal::net::kSharedBacklogLimit * 3 / 2 + (4 << 20));  // and the system's part
  }
}

PLAIN_TEST(AllowList, AdmitsExactlyItsRanges) {
  const hal::net::AllowList list({"192.168.77.130/25", "10.0.0.7", "fd00::/9"});
  for (const char* const host :
       {"192.168.77.128", "192.168.77.255", "10.0.0.7", "::ffff:10.0.0.7", "fd7f::1"}) {
    EXPECT_TRUE(list.allows({host, 1})) << host;
  }
  for (const char* const host : {"192.168.77.127", "10.0.0.6", "127.0.0.1", "fd80::1", "a00:7::"}) {
    EXPECT_FALSE(list.allows({host, 1})) << host;
  }
  for (const char* const bad : {"", "robot", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1", "::/129"}) {
    EXPECT_TRUE(throws<std::invalid_argument>([&] { return hal::net::AllowList({bad}); })) << bad;
  }
}

}  // namespace
}  // namespace sinew::test

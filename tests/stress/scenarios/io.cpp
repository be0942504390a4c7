// Every byte that is written is read once, and closing a descriptor wakes whoever awaits it.
#include <fcntl.h>
#include <sys/socket.h>

#include <sinew/scope.hpp>
#include <sinew/socket.hpp>

#include "stress/scenario.hpp"

namespace sinew::stress {
namespace {

/// A pipe or a pair of sockets, with buffers so small that writers often wait.
struct Conduit {
  explicit Conduit(Dice& dice) {
    if (dice.one_in(2)) {
      Pipe pipe;
      fcntl(pipe.writer.number(), F_SETPIPE_SZ, 4096);
      reader = std::move(pipe.reader);
      writer = std::move(pipe.writer);
    } else {
      auto [near, far] = Socket::pair();
      far.set_option(SOL_SOCKET, SO_SNDBUF, 4096);
      reader = std::move(near);
      writer = std::move(far);
    }
  }

  Descriptor reader;
  Descriptor writer;
};

/// System calls are slow beside everything else that a round does.
std::size_t transfers_for(const Casting& casting) { return casting.length / 16 + 2; }

Async<std::size_t> read_somehow(Actor& actor, const Descriptor& from, Buffer buffer) {
  auto reading = from.reading(buffer);
  if (co_await actor.gamble(reading)) co_return reading.result();
  auto readable = from.readable();
  if (co_await actor.gamble(readable)) co_await actor.step();
  co_return co_await actor.insist([&] { return from.read(buffer); },
                                  [&] { return from.reading(buffer); });
}

Async<std::size_t> write_somehow(Actor& actor, const Descriptor& to, Bytes bytes) {
  const auto write_some = [&] { return to.writing(bytes); };
  auto writing = write_some();
  if (co_await actor.gamble(writing)) co_return writing.result();
  if (bytes.size() <= sizeof(std::size_t)) {  // so few go all at once, or not at all
    co_return co_await actor.insist([&] { return to.write(bytes); }, write_some);
  }
  if (actor.dice.one_in(2)) {
    co_return co_await actor.insist([&] { return wait(write_some()); }, write_some);
  }
  require(to.write(bytes) == bytes.size(), "a write returned before all its bytes had gone");
  co_return bytes.size();
}

/// A position in an endless text, which both ends of a stream can work out.
class Text {
 public:
  Async<> write(Actor& actor, const Descriptor& to, std::size_t size) {
    std::vector<std::uint8_t> bytes(size);
    for (std::size_t index = 0; index < size; ++index) bytes[index] = byte_at(position_ + index);
    for (std::span rest(bytes); !rest.empty();) {
      const std::size_t count = co_await write_somehow(actor, to, rest);
      position_ += count;
      rest = rest.subspan(count);
      co_await actor.step();
    }
  }

  /// Gives false at the end of the stream.
  Async<bool> read(Actor& actor, const Descriptor& from) {
    const std::size_t room = 64 * actor.dice.magnitude(7);
    // Left uninitialised, so that Valgrind checks that it saw the bytes arrive.
    const auto bytes = std::make_unique_for_overwrite<std::uint8_t[]>(room);  // NOLINT(*-c-arrays)
    const std::size_t count = co_await read_somehow(actor, from, Buffer(bytes.get(), room));
    for (std::size_t index = 0; index < count; ++index) {
      require(bytes[index] == byte_at(position_++), "bytes were lost, repeated or reordered");
    }
    co_await actor.step();
    co_return count > 0;
  }

  [[nodiscard]] std::size_t position() const { return position_; }

 private:
  static std::uint8_t byte_at(std::size_t position) {
    return static_cast<std::uint8_t>(position + position / 251);
  }

  std::size_t position_ = 0;
};

/// One writer and one reader of a stream.
class Stream final : public Scenario {
 public:
  explicit Stream(Casting& casting) : writes_(transfers_for(casting)), conduit_(casting.dice) {
    casting.add(1, this, &Stream::write);
    casting.add(1, this, &Stream::read);
  }

  void audit(bool is_whole) override {
    require(!is_whole || read_.position() == written_.position(), "a stream lost or gained bytes");
  }

 private:
  Async<> write(Actor& actor, std::size_t /*index*/) {
    for (std::size_t count = 0; count < writes_; ++count) {
      co_await written_.write(actor, conduit_.writer, actor.dice.magnitude(14));
    }
    conduit_.writer.close();
  }

  Async<> read(Actor& actor, std::size_t /*index*/) {
    for (bool is_open = true; is_open;) is_open = co_await read_.read(actor, conduit_.reader);
  }

  const std::size_t writes_;
  Conduit conduit_;
  Text written_;
  Text read_;
};

/// Several writers and readers of numbers, all on the same two descriptors.
class Crowd final : public Scenario {
 public:
  explicit Crowd(Casting& casting)
      : each_(transfers_for(casting)),
        pairs_(casting.dice.between(2, 4)),
        conduit_(casting.dice),
        ledger_(pairs_ * each_) {
    casting.add(pairs_, this, &Crowd::write);
    casting.add(pairs_, this, &Crowd::read);
  }

  void audit(bool is_whole) override {
    conduit_.writer.close();
    for (std::size_t id = 0; conduit_.reader.read({&id, sizeof id}) > 0;) ledger_.note_arrival(id);
    ledger_.audit(is_whole);
  }

 private:
  Async<> write(Actor& actor, std::size_t writer) {
    for (std::size_t id = writer * each_; id < (writer + 1) * each_; ++id) {
      const std::size_t size =
          co_await write_somehow(actor, conduit_.writer, Bytes(&id, sizeof id));
      require(size == sizeof id, "a small write was split");
      ledger_.note_sent(id);
      co_await actor.step();
    }
  }

  Async<> read(Actor& actor, std::size_t /*index*/) {
    for (std::size_t count = 0; count < each_; ++count) {
      std::size_t id = 0;
      const std::size_t size =
          co_await read_somehow(actor, conduit_.reader, Buffer(&id, sizeof id));
      require(size == sizeof id, "a small read was split");
      ledger_.note_arrival(id);
      co_await actor.step();
    }
  }

  const std::size_t each_;
  const std::size_t pairs_;
  Conduit conduit_;
  Ledger ledger_;
};

/// Requests and answers over loopback TCP.
class Echo final : public Scenario {
 public:
  explicit Echo(Casting& casting)
      : requests_(transfers_for(casting)), clients_(casting.dice.magnitude(3)) {
    casting.add(1, this, &Echo::listen, true);
    casting.add(clients_, this, &Echo::call);
  }

  void audit(bool is_whole) override {
    require(!is_whole || answers_.get() == clients_ * requests_, "a connection broke");
  }

 private:
  /// Closing then resets it. Otherwise a long run would leave no port that is not in TIME_WAIT.
  static Socket without_lingering(Socket socket) {
    const linger none{.l_onoff = 1, .l_linger = 0};
    setsockopt(socket.number(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
    return socket;
  }

  Async<> listen(Actor& actor, std::size_t /*index*/) {
    Scope scope;
    try {
      while (true) {
        Socket socket = co_await actor.insist([this] { return listener_.accept(); },
                                              [this] { return listener_.accepting(); });
        const TaskKind kind = actor.any_kind();
        test::go_as(
            kind, scope, actor.any_options(),
            [kind, own = without_lingering(std::move(socket))] { return answer(kind, own); });
      }
    } catch (const std::system_error&) {
      require(!listener_.is_open(), "accept() failed on an open listener");
    }
    co_await test::join_as(actor.kind, scope);
  }

  static Async<> answer(TaskKind kind, const Socket& socket) {
    std::array<char, 512> bytes;
    try {
      while (true) {
        const std::size_t count = co_await test::call_as(
            kind, [&] { return socket.read(bytes); }, [&] { return socket.reading(bytes); });
        if (count == 0) co_return;
        socket.write({bytes.data(), count});
      }
    } catch (const std::system_error& error) {
      require(is_reset(error), error.what());
    }
  }

  static bool is_reset(const std::system_error& error) {
    return error.code() == std::errc::connection_reset || error.code() == std::errc::broken_pipe;
  }

  Async<> call(Actor& actor, std::size_t /*index*/) {
    Socket socket;
    Text sent;
    Text received;
    try {
      const Address& address = listener_.address();
      socket = without_lingering(co_await actor.insist(
          [&] { return Socket::connect(address); }, [&] { return Socket::connecting(address); }));
      for (std::size_t count = 0; count < requests_; ++count) {
        co_await sent.write(actor, socket, actor.dice.magnitude(11));
        while (received.position() < sent.position()) {
          const bool is_open = co_await received.read(actor, socket);
          if (!is_open) co_return;
        }
        answers_.add();
      }
    } catch (const std::system_error& error) {
      require(actor.is_cut_short() && is_reset(error), error.what());
    }
    if (finished_.add() == clients_) listener_.close();
  }

  const std::size_t requests_;
  const std::size_t clients_;
  Listener listener_{Address::loopback()};
  Count answers_;
  Count finished_;
};

/// Closes sockets under a reader and a writer, and opens others that get the same numbers.
class Closer final : public Scenario {
 public:
  explicit Closer(Casting& casting) : closings_(std::min<std::size_t>(transfers_for(casting), 16)) {
    casting.add(casting.dice.between(1, 3), this, &Closer::close_all);
  }

  void audit(bool is_whole) override {
    require(!is_whole || woken_.get() == 2 * closed_.get(), "a wait outlasted its descriptor");
  }

 private:
  Async<> close_all(Actor& actor, std::size_t /*index*/) {
    for (std::size_t count = 0; count < closings_; ++count) {
      const std::pair<Socket, Socket> doomed = Socket::pair();
      doomed.first.set_option(SOL_SOCKET, SO_SNDBUF, 4096);
      const Errand reader(
          actor, [&](TaskKind kind) { return until_closed(kind, doomed.first, Direction::read); });
      const Errand writer(
          actor, [&](TaskKind kind) { return until_closed(kind, doomed.first, Direction::write); });
      co_await actor.fidget();
      doomed.first.close();
      closed_.add();

      const Conduit heir(actor.dice);
      Text written;
      Text read;
      co_await written.write(actor, heir.writer, 1);
      const bool is_open = co_await read.read(actor, heir.reader);
      require(is_open, "a new descriptor inherited an old one's end");
      co_await test::wait_as(actor.kind, reader.task.joining());
      co_await test::wait_as(actor.kind, writer.task.joining());
    }
  }

  Async<> until_closed(TaskKind kind, const Socket& socket, Direction direction) {
    std::array<char, 4096> bytes{};
    try {
      while (direction == Direction::write) {
        co_await test::call_as(
            kind, [&] { return socket.write(bytes); }, [&] { return socket.writing(bytes); });
      }
      co_await test::call_as(
          kind, [&] { return socket.read(bytes); }, [&] { return socket.reading(bytes); });
      fail("a read on a closed socket took what was meant for another");
    } catch (const std::system_error& error) {
      require(error.code() == std::errc::bad_file_descriptor, error.what());
      woken_.add();
    }
  }

  const std::size_t closings_;
  Count closed_;
  Count woken_;
};

}  // namespace

std::vector<Kind> io_scenarios() {
  return {kind<Stream>("stream"), kind<Crowd>("crowd"), kind<Echo>("echo"), kind<Closer>("closer")};
}

}  // namespace sinew::stress

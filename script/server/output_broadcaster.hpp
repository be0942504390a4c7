// Tells the control port's clients what programs print, and how they fail.
//
// A client is one of two kinds. Studio hears of every program. A follower, which `sinew send` is,
// hears only of the one that it has started, and also of that one's end. `mutex_` guards the seats,
// and nothing waits under it.
#pragma once

#include <list>
#include <sinew/script/runner.hpp>

#include <sinew/hal/net/async_log.hpp>
#include <sinew/hal/net/framed_connection.hpp>

namespace sinew::serve {

class OutputBroadcaster {
  struct Client {
    hal::net::FramedConnection* connection;
    bool follows = false;
    std::uint64_t program = 0;  // the number of the one that it follows
    std::uint64_t dropped = 0;  // bytes, since it was last told of any
  };

 public:
  explicit OutputBroadcaster(hal::net::AsyncLog& log) noexcept : log_(log) {}

  /// Holds a client's place.
  class Subscription {
   public:
    Subscription(OutputBroadcaster& broadcaster, hal::net::FramedConnection& connection);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

    void become_follower();
    /// Calls `start`, which must not wait, so that a follower misses nothing of the program.
    script::Run begin(const std::function<script::Run()>& start);
    /// Reports that one of this client's own commands has failed.
    void refuse(std::string_view why);

   private:
    OutputBroadcaster& broadcaster_;
    std::list<Client>::iterator client_;
  };

  /// The audience must outlive the runner.
  [[nodiscard]] script::Observer observer();
  /// For Studio alone.
  void broadcast_mail(const std::string& text);
  /// For everyone.
  void broadcast_notice(std::string_view line);

 private:
  void broadcast_output(const script::Script& script, std::string_view text);
  void broadcast_end(const script::Script& script, const script::Outcome& outcome);
  template <class Send>
  void for_each_recipient(const script::Script& script, Send send);
  /// Drops the frame if the client is far behind.
  static void send_or_drop(Client& client, std::string_view head, std::string_view body);
  static void report_dropped(Client& client);

  hal::net::AsyncLog& log_;
  std::mutex mutex_;
  std::list<Client> clients_;
};

}  // namespace sinew::serve

// Sends what programs print, and how they end, to the control port's clients.
//
// There are two kinds of client. Studio gets the output of every program. A follower, such as
// `sinew send`, gets only that of the program which it has started, and is also told how that
// ended. `mutex_` guards the clients, and nothing waits while holding it.
#pragma once

#include <list>
#include <sinew/hal/net/async_log.hpp>
#include <sinew/hal/net/framed_connection.hpp>
#include <sinew/script/runner.hpp>

namespace sinew::serve {

namespace net = hal::net;

class OutputBroadcaster {
  struct Client {
    net::FramedConnection* connection;
    bool follows = false;
    std::uint64_t program = 0;  // for a follower, the number of its program
    std::uint64_t dropped = 0;  // bytes of output lost, and not yet reported to it
  };

 public:
  explicit OutputBroadcaster(net::AsyncLog& log) noexcept : log_(log) {}

  /// Keeps a client subscribed for as long as it exists.
  class Subscription {
   public:
    Subscription(OutputBroadcaster& broadcaster, net::FramedConnection& connection);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

    void become_follower();
    /// Calls `start`, which must not wait, with the mutex held. So a follower is tied to its
    /// program before that can print anything.
    script::Run begin(const std::function<script::Run()>& start);
    /// Reports that one of this client's own commands has failed.
    void refuse(std::string_view why);

   private:
    OutputBroadcaster& broadcaster_;
    std::list<Client>::iterator client_;
  };

  /// For the runner, which this broadcaster must outlive.
  [[nodiscard]] script::Observer observer();
  /// Shows incoming mail to Studio. Followers do not get it.
  void broadcast_mail(const std::string& text);
  /// Sends a notice to every client.
  void broadcast_notice(std::string_view line);

 private:
  void broadcast_output(const script::Script& script, std::string_view text);
  void broadcast_end(const script::Script& script, const script::Outcome& outcome);
  template <class Send>
  void for_each_recipient(const script::Script& script, Send send);
  /// Sends a frame, or counts it as dropped if the client's backlog is full.
  static void send_or_drop(Client& client, std::string_view head, std::string_view body);
  /// Tells the client how much output it has lost, if any.
  static void report_dropped(Client& client);

  net::AsyncLog& log_;
  std::mutex mutex_;
  std::list<Client> clients_;
};

}  // namespace sinew::serve

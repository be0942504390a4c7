// Tells the control port's clients what programs print, and how they fail.
//
// A client is one of two kinds. Studio hears of every program. A follower, which `sinew send` is,
// hears only of the one that it has started, and also of that one's end. `mutex_` guards the seats,
// and nothing waits under it.
#pragma once

#include <list>
#include <sinew/script/runner.hpp>

#include "serve/link.hpp"
#include "serve/log.hpp"

namespace sinew::serve {

class Audience {
  struct Client {
    Link* link;
    bool follows = false;
    std::uint64_t program = 0;  // the number of the one that it follows
    std::uint64_t dropped = 0;  // bytes, since it was last told of any
  };

 public:
  explicit Audience(Log& log) noexcept : log_(log) {}

  /// Holds a client's place.
  class Seat {
   public:
    Seat(Audience& audience, Link& link);
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

    void become_follower();
    /// Calls `start`, which must not wait, so that a follower misses nothing of the program.
    script::Run begin(const std::function<script::Run()>& start);
    /// Reports that one of this client's own commands has failed.
    void refuse(std::string_view why);

   private:
    Audience& audience_;
    std::list<Client>::iterator client_;
  };

  /// The audience must outlive the runner.
  [[nodiscard]] script::Observer observer();
  /// For Studio alone.
  void tell_mail(const std::string& text);
  /// For everyone.
  void tell_remark(std::string_view line);

 private:
  void tell_output(const script::Script& script, std::string_view text);
  void tell_end(const script::Script& script, const script::Outcome& outcome);
  template <class Tell>
  void to_those_who_hear(const script::Script& script, Tell tell);
  /// Drops the frame if the client is far behind.
  static void offer(Client& client, std::string_view head, std::string_view body);
  static void own_up(Client& client);

  Log& log_;
  std::mutex mutex_;
  std::list<Client> clients_;
};

}  // namespace sinew::serve

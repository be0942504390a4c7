// The JavaScript functions that one thread has connected to signals.
//
// A delay is written as a timer whose handler stops it, and nobody disconnects that. The handler
// usually refers to the timer, so neither the engine nor the host could free the two alone. A
// *sweep* therefore hands the handlers of stopped timers to the timers' own objects, has the engine
// collect its garbage, and takes back those that are left.
#pragma once

#include <map>
#include <sinew/script/thread.hpp>

#include "js/engine/host_objects.hpp"

namespace sinew::js {

struct Receiver {
  Value self;
  Value function;
};

class Connections {
 public:
  /// `handle` makes each call.
  Connections(script::Thread& thread, Hosts& hosts,
              std::function<void(const Receiver&, const script::Data&)> handle) noexcept
      : thread_(thread), hosts_(hosts), handle_(std::move(handle)) {}

  void add(const std::shared_ptr<script::Signal>& signal, Receiver receiver);
  /// Removes one such connection, if there is any.
  bool remove(const std::shared_ptr<script::Signal>& signal, const Receiver& receiver);
  [[nodiscard]] bool empty() const noexcept { return signals_.empty(); }

 private:
  struct Entry {
    std::uint64_t id;  // of the thread's connection
    std::shared_ptr<Receiver> receiver;
  };
  /// By the addresses of the function and of `self`, and then oldest first.
  using Receivers = std::multimap<std::pair<const void*, const void*>, Entry>;

  [[nodiscard]] std::vector<std::weak_ptr<script::Signal>> idle_signals() const;
  void sweep();

  script::Thread& thread_;
  Hosts& hosts_;
  const std::function<void(const Receiver&, const script::Data&)> handle_;
  std::map<std::weak_ptr<script::Signal>, Receivers, std::owner_less<>> signals_;
  std::size_t left_by_sweep_ = 0;
};

}  // namespace sinew::js

// The JavaScript functions that one thread has connected to signals.
//
// Programs write a delay as a timer whose handler stops it, and never disconnect that handler. The
// handler usually refers to the timer, which makes a cycle through C++ that neither the engine's
// collector nor reference counts can free. So a *sweep* makes the handlers of stopped timers depend
// on the timers' host objects alone, runs the collector, and disconnects the handlers that it has
// freed.
#pragma once

#include <map>
#include <sinew/script/thread.hpp>

#include "js/engine/host_objects.hpp"

namespace sinew::js {

/// A handler, and the `this` to call it with.
struct Receiver {
  Value self;
  Value function;
};

class Connections {
 public:
  /// `handle` makes each call.
  Connections(script::Thread& thread, HostObjects& hosts,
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
  HostObjects& hosts_;
  const std::function<void(const Receiver&, const script::Data&)> handle_;
  std::map<std::weak_ptr<script::Signal>, Receivers, std::owner_less<>> signals_;
  /// How many signals were still connected after the last sweep.
  std::size_t left_by_sweep_ = 0;
};

}  // namespace sinew::js

// What stealers may know of a processor's load without reading its run queue's counters.
//
// A processor that switches quickly writes those counters every few nanoseconds, so each look at
// them costs it a cache miss. It therefore copies them to a cache line of their own at each
// maintenance, and however many stealers there are, it misses only once for each copy. The counters
// of any other processor change seldom, and stealers read them directly.
#pragma once

#include <optional>
#include <sinew/clock.hpp>

#include "platform/relaxed.hpp"

namespace sinew::detail {

/// What can be seen of a processor's load without taking its lock.
struct LoadSnapshot {
  std::uint64_t switches;
  /// Tasks that another processor could take, in its run queue and its inbox.
  std::size_t waiting;
  bool operator==(const LoadSnapshot&) const = default;
};

class PublishedLoad {
 public:
  /// For the processor's own thread.
  void publish(LoadSnapshot load, TimePoint valid_until) noexcept {
    switches_.set(load.switches);
    waiting_.set(load.waiting);
    valid_until_.set(valid_until.time_since_epoch().count());
  }

  /// Nothing, unless the processor was switching quickly a moment ago.
  [[nodiscard]] std::optional<LoadSnapshot> at(TimePoint time) const noexcept {
    if (time.time_since_epoch().count() >= valid_until_.get()) return std::nullopt;
    return LoadSnapshot{switches_.get(), waiting_.get()};
  }

 private:
  Relaxed<std::uint64_t> switches_;
  Relaxed<std::size_t> waiting_;
  Relaxed<Duration::rep> valid_until_;
};

}  // namespace sinew::detail

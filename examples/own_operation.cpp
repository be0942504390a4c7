// A primitive of one's own, which works with select, timeouts, cancellation and plain threads.
#include <chrono>
#include <cstdio>
#include <sinew/sinew.hpp>
#include <sinew/wait_queue.hpp>

namespace {

/// Holds only the latest reading. Each is taken by one reader at most.
class Latest {
 public:
  class [[nodiscard]] Taking final : public sinew::QueuedOperation {
   public:
    explicit Taking(Latest& from) : QueuedOperation(from.lock_, from.readers_), from_(&from) {}

    bool attempt() override {
      const sinew::Locked locked(from_->lock_);
      taken_ = from_->reading_;
      return std::exchange(from_->fresh_, false);
    }
    bool enlist() noexcept override {
      return enlist_unless([this] { return from_->fresh_; });
    }
    double result() const { return taken_; }

   private:
    friend Latest;
    Latest* from_;
    double taken_ = 0;
  };

  Taking taking() { return Taking(*this); }
  double take() { return sinew::wait(taking()); }

  void put(double reading) {
    sinew::Wakeups wakeups;  // first, so that the reader wakes after the lock is free
    const sinew::Locked locked(lock_);
    if (auto* const reader = static_cast<Taking*>(readers_.complete_first(wakeups))) {
      reader->taken_ = reading;
    } else {
      reading_ = reading;
      fresh_ = true;
    }
  }

 private:
  sinew::Lock lock_;
  sinew::WaitQueue readers_;
  double reading_ = 0;
  bool fresh_ = false;
};

}  // namespace

int main() {
  using namespace std::chrono_literals;
  sinew::run([] {
    Latest distance;
    if (!sinew::with_timeout(1ms, [&] { return distance.take(); })) std::puts("nothing yet");
    sinew::Scope scope;
    scope.go([&] { distance.put(12.5); });
    std::printf("%.1f cm\n", distance.take());
  });
}

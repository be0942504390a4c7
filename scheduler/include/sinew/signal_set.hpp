// Waiting for signals.
#pragma once

#include <csignal>
#include <initializer_list>
#include <sinew/descriptor.hpp>

namespace sinew {

namespace detail {
struct SignalSlot;
}

/// While this exists its signals have no other effect, taskmain's shutdown included, and are kept
/// for receive(). Several sets may have one signal, and each hears it. When the last has gone, the
/// signal's earlier handling returns.
class SignalSet {
 public:
  /// Throws UsageError for a signal that cannot be caught or put off, such as SIGKILL or SIGSEGV.
  SignalSet(std::initializer_list<int> numbers);
  SignalSet(const SignalSet&) = delete;
  SignalSet& operator=(const SignalSet&) = delete;
  ~SignalSet();

  class [[nodiscard]] Receiving final : public DescriptorOperation {
   public:
    explicit Receiving(const SignalSet& set) noexcept
        : DescriptorOperation(set.doorbell_, Direction::read), slot_(set.slot_) {}
    int result() const {
      check("receive a signal through");
      return signal_;
    }
    Awaited awaited() const noexcept override { return {.action = "for a signal"}; }

   private:
    bool perform(int number) override;

    detail::SignalSlot* slot_;
    int signal_ = 0;
  };

  /// The lowest signal that has come since it was last received. Repeats in between count as one.
  int receive() const { return wait(receiving()); }
  Receiving receiving() const noexcept { return Receiving(*this); }

 private:
  Descriptor doorbell_;
  detail::SignalSlot* slot_ = nullptr;
};

}  // namespace sinew

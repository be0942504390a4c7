// The base of every operation on a descriptor. It waits in a queue of the descriptor's state for an
// event or, when no event will come, *pauses*: it tries again by a timer.
// src/runtime/reactor/descriptor_state.hpp gives the protocol and defines its terms.
#pragma once

#include <cstdint>
#include <sinew/detail/timer_entry.hpp>
#include <sinew/wait_queue.hpp>

namespace sinew::detail {

class DescriptorState;

/// Decides which system calls move the bytes.
enum class DescriptorKind : std::uint8_t { tcp, socket, pipe, device, file };

/// One open descriptor. A later one with the same number has another generation.
struct DescriptorHandle {
  DescriptorState* state = nullptr;
  std::uint32_t generation = 0;
  DescriptorKind kind = DescriptorKind::device;
  /// It lacks O_NONBLOCK, so each call must be preceded by a poll().
  bool may_block = false;

  [[nodiscard]] bool is_closed() const noexcept;
};

/// Readers and writers are woken one at a time, and observers all at once.
enum class DescriptorRole : std::uint8_t { reader, writer, observer };

class DescriptorWait : public QueuedOperation, private TimerEntry {
 public:
  bool enlist() noexcept final;
  void withdraw() noexcept final;
  void abandon() noexcept override;
  Awaited awaited() const noexcept override;
  /// False, although it waits in a WaitQueue: a descriptor becomes ready some time before a reactor
  /// hears of it and wakes the operation.
  [[nodiscard]] bool is_queued() const noexcept final { return false; }

 protected:
  DescriptorWait(DescriptorHandle handle, DescriptorRole role, std::uint32_t events) noexcept
      : handle_(handle), events_(events), role_(role) {}

  /// An operation that was given a bare number refers, until it first waits, to whichever
  /// descriptor has that number. This brings its generation up to date.
  void follow_number() noexcept;

  DescriptorHandle handle_;
  /// What it awaits, as poll() names them.
  std::uint32_t events_;
  DescriptorRole role_;
  /// No event will say when to try again, so a timer will.
  bool pausing_ = false;
  /// It was woken, and has not attempted since.
  bool woken_ = false;
  /// It may park without a call if the descriptor was last seen drained.
  bool trusts_edges_ = false;
  /// No other operation of its direction may make a call during its own.
  bool takes_turn_ = false;
  /// Nor may one until its next call: it is in the middle of a whole write.
  bool keeps_turn_ = false;
  /// Its call succeeded, and showed that the descriptor is now drained.
  bool drained_ = false;
  /// See follow_number().
  bool may_follow_number_ = false;

 private:
  friend DescriptorState;

  void fire(Wakeups& wakeups) noexcept final;

  /// It was woken from the front of its queue, and goes back there if it has to wait again.
  bool was_first_ = false;
  /// How often it has paused. Each pause is twice as long as the last.
  std::uint8_t pauses_ = 0;
  /// Its direction's count of events before the present call.
  std::uint32_t edges_ = 0;
  /// The descriptor state's epoch while the operation is queued, and otherwise 0.
  std::uint32_t epoch_ = 0;
};

}  // namespace sinew::detail

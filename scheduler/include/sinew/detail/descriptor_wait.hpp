// What every operation on a descriptor shares. src/runtime/reactor/descriptor_state.hpp gives the
// protocol.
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
  DescriptorState* watch = nullptr;
  std::uint32_t generation = 0;
  DescriptorKind kind = DescriptorKind::device;
  bool may_block = false;  // it lacks O_NONBLOCK

  [[nodiscard]] bool is_closed() const noexcept;
};

/// Readers and writers are woken one at a time, and observers all at once.
enum class Role : std::uint8_t { reader, writer, observer };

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
  DescriptorWait(DescriptorHandle handle, Role role, std::uint32_t events) noexcept
      : handle_(handle), events_(events), role_(role) {}

  /// Until it has waited, one that was given only a number means whatever has that number.
  void follow_number() noexcept;

  DescriptorHandle handle_;
  std::uint32_t events_;  // as poll() names them
  Role role_;
  bool pausing_ = false;       // no event will say when to try again
  bool stirred_ = false;       // it was woken, and has not attempted since
  bool trusts_edges_ = false;  // it need not try a descriptor that was last seen drained
  bool takes_turn_ = false;    // no other call may come beside its own
  bool keeps_turn_ = false;    // nor between its own
  bool ran_dry_ = false;
  bool may_follow_number_ = false;

 private:
  friend DescriptorState;

  void fire(Wakeups& wakeups) noexcept final;

  bool was_first_ = false;   // and so keeps its place if it has to wait again
  std::uint8_t pauses_ = 0;  // how often it has had to try again by the clock
  std::uint32_t edges_ = 0;  // its lane's count before the present call
  std::uint32_t epoch_ = 0;  // its watch's, while it is listed; otherwise 0
};

}  // namespace sinew::detail

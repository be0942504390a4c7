// A *TLS block* is the state that the C library keeps for one thread: its thread_local variables,
// errno, malloc's cache, pthread keys, and the identity by which it owns locks. A task that runs
// with the thread pointer on a block of its own is, to all code in it, a thread of its own.
//
// Only pthread_create() can make one. The new thread, the *donor*, then ends by the raw system
// call, so that glibc keeps its block as if it were still running. A block therefore counts against
// no limit on threads. To *retire* it, a new kernel thread takes the donor's place and returns from
// the donor's function, and glibc runs the destructors of thread-locals and frees what it had.
// Sanitizers must be able to find their threads, so there the donor sleeps instead of ending.
//
// glibc records the owner of a lock by the kernel's id for the thread. The kernel will reuse the
// donor's, so the block gets an id from a range that the kernel never uses.
#pragma once

#include <pthread.h>

#include <csetjmp>
#include <sinew/detail/list.hpp>
#include <sinew/detail/this_thread.hpp>
#include <span>

#include "platform/futex.hpp"
#include "runtime/tls/task_signals.hpp"

namespace sinew::detail {

/// Where the state of a thread or of a TLS block is.
struct TlsAddress {
  [[nodiscard]] static TlsAddress current() noexcept;

  void* thread_pointer = nullptr;
  ThisThread* this_thread = nullptr;
};

class alignas(64) TlsBlock : public Link<TlsBlock> {
 public:
  /// Starts the donor of a new block. Null if there is no memory, or no thread can be started.
  /// `with_exit_hook` has the donor call observer::tls_block_made(), which needs the dynamic
  /// linker's lock.
  [[nodiscard]] static TlsBlock* start(bool with_exit_hook) noexcept;
  enum class Patience : std::uint8_t { none, unless_blocked, endless };
  /// Waits for the donor, which takes about 50 µs. Returns whether it has finished, and the block
  /// can be used or retired.
  [[nodiscard]] bool await_donor(Patience patience) noexcept;
  /// False if this C library's threads cannot be made into blocks. Its donor has then returned,
  /// and only finish_retiring() is left to do.
  [[nodiscard]] bool is_usable() const noexcept { return library_id_ != nullptr; }
  /// The block that has this id, or null if it is the id of a real thread. Blocks are never freed,
  /// though this one may have been retired.
  [[nodiscard]] static const TlsBlock* with_id(pid_t id) noexcept;

  /// For a block that no task uses. False if no thread can be started for it.
  [[nodiscard]] bool begin_retiring() noexcept;
  /// Returns whether its destructors have finished. It may then be used no more.
  bool finish_retiring(bool wait) noexcept;

  [[nodiscard]] const TlsAddress& address() const noexcept { return address_; }
  [[nodiscard]] pid_t id() const noexcept { return id_; }
  /// Sets the id that glibc goes by: id(), or that of the thread that is running on the block.
  void pose_as(pid_t id) noexcept { *library_id_ = id; }

  /// Odd while a thread is running on the block. Whoever starts or stops doing so adds 1.
  std::atomic<std::uint32_t> turns{0};
  /// The bounds of the donor's stack, which ASan is told again before the block is retired.
  std::span<std::byte> donor_stack;
  /// How many of the C library's locks its task holds. Only the hooks count them.
  unsigned locks_held = 0;
  TaskSignals signals;

 private:
  enum DonorState : std::uint32_t { kReady, kStarting, kRetiring };

  [[nodiscard]] static TlsBlock* claim_unused() noexcept;
  void give_up() noexcept;
  [[nodiscard]] bool start_donor() noexcept;
  void run_donor() noexcept;
  void sleep_until_retired() noexcept;

  TlsAddress address_;
  /// The field of glibc's record of the thread that holds its id.
  pid_t* library_id_ = nullptr;
  pid_t id_ = 0;
  std::atomic<pid_t> donor_id_{0};
  bool wants_exit_hook_ = false;
  pthread_t donor_{};
  /// On the donor's stack: where it goes on from when it is retired.
  std::jmp_buf* resumption_ = nullptr;
  /// The donor's stack, at whose top glibc puts the thread's state.
  std::span<std::byte> memory_;
  FutexWord donor_state_{kReady};
  std::atomic<bool> is_in_use_{false};
};

}  // namespace sinew::detail

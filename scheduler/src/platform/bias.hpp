// A processor's side of lock biasing. lock.cpp gives the protocol.
#pragma once

#include <sinew/detail/this_thread.hpp>

namespace sinew::detail {

/// The Bias of plain threads, which matches no lock.
extern Bias no_bias;
inline constexpr ThisThread kPlainThread{.bias = &no_bias};

/// Whether fence_other_threads() is quick. Otherwise nothing new may rely on it.
[[nodiscard]] bool can_fence_other_threads() noexcept;
/// Has the effect of a full fence on every other thread, at whatever point each has reached.
void fence_other_threads() noexcept;

/// Owns one of the process's Bias records, which outlive every lock that names them. Where locks
/// cannot be biased, it refers to `no_bias`.
class BiasLease {
 public:
  BiasLease() noexcept;
  BiasLease(const BiasLease&) = delete;
  BiasLease& operator=(const BiasLease&) = delete;
  ~BiasLease();

  [[nodiscard]] Bias& get() const noexcept { return *bias_; }
  /// The number by which a lock remembers that this thread held it last.
  [[nodiscard]] std::uint16_t index() const noexcept;

  /// Gives up every lock biased so far, so that others can take them without interrupting this
  /// thread. For the thread that uses the Bias, before it goes idle.
  void release_locks() noexcept;

 private:
  Bias* bias_ = &no_bias;
};

}  // namespace sinew::detail

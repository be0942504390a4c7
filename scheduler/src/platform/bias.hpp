// A processor's side of lock biasing. lock.cpp gives the protocol.
#pragma once

#include <sinew/detail/this_thread.hpp>

namespace sinew::detail {

/// The Bias of plain threads, which matches no lock.
extern Bias no_bias;
inline constexpr ThisThread kPlainThread{.waiter = nullptr,
                                         .bias = &no_bias,
                                         .processor = nullptr,
                                         .random = 0,
                                         .must_prepare_wait = false};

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

/// How much one thread has been sharing locks with others.
struct Contention {
  /// Acquisitions that needed an atomic instruction.
  std::uint32_t unbiased_acquisitions = 0;
  /// Those of them in which the lock had last been held by another thread.
  std::uint32_t handovers = 0;
  /// The index of the Bias of the latest such thread.
  std::uint16_t last_rival = 0;
};

/// The calling thread's, since the last call.
Contention take_contention() noexcept;

}  // namespace sinew::detail

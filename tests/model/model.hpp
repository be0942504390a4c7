// What the engine offers to the code under check. README.md says how the two fit together.
#pragma once

#include <cstddef>
#include <cstdint>

namespace model {

/// Simulated time, in nanoseconds.
using Time = std::int64_t;
inline constexpr Time kMicrosecond = 1'000;
inline constexpr Time kMillisecond = 1'000'000;
inline constexpr Time kNever = INT64_MAX;

/// How hard a check is searched, unless the command line says otherwise.
struct Effort {
  /// Every execution with at most so many preemptions and stale loads together is run.
  int bound = 0;
  /// And then so many random ones, which have no bound.
  int runs = 0;

  /// With neither, threads run only in the default order and are never held up. That is for a check
  /// of how soon things happen.
  [[nodiscard]] bool is_calm() const noexcept { return bound == 0 && runs == 0; }
};

/// Defines a check: a program that is run afresh in each execution, and must end every thread.
#define MODEL_CHECK(name, ...)                                                            \
  void name();                                                                            \
  const bool name##_is_added = ::model::add_check(#name, name, {__VA_ARGS__}); /*NOLINT*/ \
  void name()
bool add_check(const char* name, void (*program)(), Effort effort) noexcept;

[[noreturn]] void fail(const char* finding) noexcept;
inline void require(bool condition, const char* finding) noexcept {
  if (!condition) fail(finding);
}

/// For a limit of the engine. That is no finding, so it does not count against a mutant.
void assume(bool condition, const char* limit) noexcept;

/// A number below `count`. The exhaustive search tries each.
unsigned choose(unsigned count) noexcept;
/// Whether the command line has switched on this fault from mutants.py.
[[gnu::const]] bool is_mutant(const char* name) noexcept;

// For system/, which builds Linux and the C library from these.

/// Lets other threads run. Every atomic operation does so too.
void step() noexcept;
Time now() noexcept;
/// Until unblock(key) or the deadline. Neither call orders any memory.
void block(const void* key, Time deadline) noexcept;
void unblock(const void* key) noexcept;
/// The key that is unblocked at each over-aligned allocation, such as that of a new processor.
inline constexpr char kAlignedAllocation = 0;
/// False if there are too many.
bool start_thread(void (*entry)(void*), void* argument) noexcept;
/// membarrier(), which pairs with std::atomic_signal_fence() and with nothing else.
void heavy_fence() noexcept;

/// Memory that no other call in this execution gives.
void* allocate(std::size_t size, std::size_t alignment) noexcept;
void deallocate(void* memory) noexcept;
/// Any use of memory between these two is a finding.
void retire(const void* memory, std::size_t size) noexcept;
void revive(const void* memory, std::size_t size) noexcept;

}  // namespace model

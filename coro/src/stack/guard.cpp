#include "stack/guard.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <sinew/coro/features.hpp>
#include <system_error>

namespace sinew::coro::detail {
namespace {

constexpr int kGuardInstall = 102;  // MADV_GUARD_INSTALL, from Linux 6.13

#ifdef __aarch64__
constexpr std::size_t kGuardBytes = 64 << 10;  // what -fstack-clash-protection assumes there
#else
constexpr std::size_t kGuardBytes = 16 << 10;
#endif

/// How many guards may be made with mprotect() before they are scarce. Each takes two mappings, so
/// these have half of all that the process is allowed.
long find_budget() noexcept {
  if (!feature_enabled("lasting-guards")) return 0;
  long limit = 65530;  // the kernel's default, for when /proc is not mounted
  if (std::FILE* file = std::fopen("/proc/sys/vm/max_map_count", "re")) {
    // NOLINTNEXTLINE(cert-err34-c): the kernel writes one small number
    if (long value = 0; std::fscanf(file, "%ld", &value) == 1) limit = value;
    std::fclose(file);
  }
  return limit / 4;
}

/// It is looked up when the first such guard is needed.
constexpr long kUnknownBudget = LONG_MAX;
constinit std::atomic<long> budget{kUnknownBudget};
constinit std::atomic<long> mapping_guards{0};

/// Pairs of mappings, set aside so that a stack without a guard can be resumed although the
/// program has used up all others. Each pair is one readable page amid inaccessible ones.
class MappingReserve {
 public:
  /// Creates or refills the reserve.
  void prepare() noexcept {
    if (pages_ == nullptr) {
      const std::size_t bytes = (2 * kPairs + 1) * page_size();
      void* const pages =
          mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (pages == MAP_FAILED) return;
      std::byte* none = nullptr;
      if (!pages_.compare_exchange_strong(none, static_cast<std::byte*>(pages)))
        munmap(pages, bytes);
    }
    refill();
  }

  /// A pair that another thread is putting back at this moment counts as there.
  [[nodiscard]] bool is_full() const noexcept { return spent_ == 0; }

  /// Releases one pair of mappings for other use. Returns false if none is left.
  bool spend() noexcept { return move_pair(kept_, spent_, PROT_NONE); }
  void refill() noexcept {
    while (pages_ != nullptr && move_pair(spent_, kept_, PROT_READ)) {
    }
  }

 private:
  using Pairs = std::uint32_t;
  /// A raised guard takes one pair. While any is spent, each stack that is resumed first frees the
  /// guard of another, so this is enough for as many processors.
  static constexpr std::size_t kPairs = 32;

  bool move_pair(std::atomic<Pairs>& from, std::atomic<Pairs>& to, int protection) noexcept {
    Pairs pairs = from;
    do {
      if (pairs == 0) return false;
    } while (!from.compare_exchange_weak(pairs, pairs & (pairs - 1)));
    const auto index = static_cast<std::size_t>(std::countr_zero(pairs));
    const bool moved =
        mprotect(pages_ + (2 * index + 1) * page_size(), page_size(), protection) == 0;
    (moved ? to : from) |= Pairs{1} << index;
    return moved;
  }

  std::atomic<std::byte*> pages_{nullptr};
  std::atomic<Pairs> kept_{0};
  std::atomic<Pairs> spent_{~Pairs{0}};
};

constinit MappingReserve reserve;

[[noreturn]] void throw_out_of_mappings() {
  throw std::system_error(ENOMEM, std::generic_category(),
                          "cannot guard a stack: the process is at vm.max_map_count");
}

}  // namespace

std::size_t page_size() noexcept { return static_cast<std::size_t>(getpagesize()); }

std::size_t guard_size() noexcept { return std::max(kGuardBytes, page_size()); }

/// Some emulators accept any advice and ignore it, so see that a marker really stops an access.
static bool markers_work() noexcept {
  if (!feature_enabled("guard-markers") || !feature_enabled("lasting-guards")) return false;
  void* const page =
      mmap(nullptr, page_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return false;
  const bool work = madvise(page, page_size(), kGuardInstall) == 0 &&
                    syscall(SYS_uname, page) != 0 && errno == EFAULT;
  munmap(page, page_size());
  return work;
}

GuardKind install_guard(std::byte* start) {
  enum class Markers : std::uint8_t { unknown, work, fail };
  static constinit std::atomic<Markers> markers{Markers::unknown};
  if (markers == Markers::unknown) markers = markers_work() ? Markers::work : Markers::fail;
  // Markers are refused on locked memory, which a real-time program may turn on at any moment.
  if (markers == Markers::work && madvise(start, guard_size(), kGuardInstall) == 0)
    return GuardKind::marker;

  reserve.prepare();
  if (budget == kUnknownBudget) budget = find_budget();
  if (guard_supply() == GuardSupply::ample && mprotect(start, guard_size(), PROT_NONE) == 0) {
    ++mapping_guards;
    return GuardKind::mapping;
  }
  if (!reserve.is_full()) throw_out_of_mappings();
  return GuardKind::none;
}

void forget_guard(GuardKind kind) noexcept {
  if (kind == GuardKind::mapping) --mapping_guards;
}

void raise_guard(std::byte* start) {
  while (mprotect(start, guard_size(), PROT_NONE) != 0) {
    if (!reserve.spend()) throw_out_of_mappings();
  }
  ++mapping_guards;
}

bool lower_guard(std::byte* start) noexcept {
  if (mprotect(start, guard_size(), PROT_READ | PROT_WRITE) != 0) return false;
  --mapping_guards;
  reserve.refill();
  return true;
}

bool guards_are_very_scarce() noexcept {
  // Schedulers keep the count near the budget. The margin lets coroutines and pooled stacks keep
  // their guards beside any number of tasks.
  return guard_supply() == GuardSupply::exhausted || mapping_guards - budget >= budget / 8;
}

}  // namespace sinew::coro::detail

sinew::coro::GuardSupply sinew::coro::guard_supply() noexcept {
  const long budget = detail::budget;
  if (budget == detail::kUnknownBudget) return GuardSupply::ample;
  const long excess = detail::mapping_guards - budget;
  if (budget == 0 || excess > budget / 4 || !detail::reserve.is_full())
    return GuardSupply::exhausted;
  return excess < 0 ? GuardSupply::ample : GuardSupply::scarce;
}

#include "hook/cancellation.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <sinew/coro/lasting.hpp>
#include <sinew/detail/interruptions.hpp>
#include <sinew/scope.hpp>
#include <sinew/task_local.hpp>
#include <string_view>

#include "hook/parking.hpp"
#include "runtime/wait/deadline.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::hook {
namespace {

/// A loop that ignores failures then costs next to nothing, and one that obeys a later failure
/// still ends promptly.
constexpr Duration kFailureInterval = std::chrono::milliseconds(10);

/// The starts of the file names of libraries that expect no error but EINTR. ZeroMQ and libuv
/// abort, and gRPC returns from a blocking call while its core still points into that call's stack.
constexpr std::array<std::string_view, 3> kIntolerantLibraries{"libgrpc", "libuv.so", "libzmq"};

/// What a task has been interrupted by, including whatever a Shield hides.
struct Causes {
  static Causes of(detail::Waiter& self) noexcept {
    Causes causes{.is_cancelled = self.is_cancelled()};
    for (const detail::CancelFrame* frame = self.frames; frame != nullptr; frame = frame->outer) {
      if (detail::has_expired(*frame)) ++causes.expired_blocks;
    }
    const Locked locked(self.lock);
    if (self.errors != nullptr) causes.error = self.errors->error;
    return causes;
  }

  bool operator==(const Causes&) const noexcept = default;

  bool is_cancelled = false;
  unsigned expired_blocks = 0;
  std::exception_ptr error{};
};

struct Report {
  Causes causes;
  /// Tells one expired block from the next, which `causes` alone cannot.
  detail::Interruptions ended_since;
  TimePoint next_failure = TimePoint::min();
};

/// Only a task that is interrupted in a hooked call gets a value.
[[gnu::init_priority(coro::kLoadFirst)]] const TaskLocal<Report> reports;

/// Null if there is no memory for it. Every wait then fails at once.
Report* last_report() noexcept {
  try {
    return &*reports;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

/// For dl_iterate_phdr(). Gives 1 if `library` is an intolerant one, and contains `address`.
int is_intolerant_and_contains(dl_phdr_info* library, std::size_t /*size*/, void* address) {
  const std::string_view path = library->dlpi_name;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const auto is_named = [name](std::string_view start) { return name.starts_with(start); };
  const auto offset = reinterpret_cast<std::uintptr_t>(address) - library->dlpi_addr;
  const auto contains = [offset](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  };
  return std::ranges::any_of(kIntolerantLibraries, is_named) &&
         std::any_of(library->dlpi_phdr, library->dlpi_phdr + library->dlpi_phnum, contains);
}

}  // namespace

bool is_interrupted() noexcept {
  detail::Waiter& self = *detail::this_waiter();
  if (!self.alert.load(std::memory_order_relaxed)) return false;
  const Locked locked(self.lock);
  return detail::has_alert_to_deliver(self);
}

bool has_unreported_cancellation() noexcept {
  if (!is_interrupted()) return false;
  const Report* const report = last_report();
  return report == nullptr || report->ended_since.any() ||
         report->causes != Causes::of(*detail::this_waiter());
}

TimePoint next_failure_time() noexcept {
  const Report* const report = last_report();
  return report != nullptr ? report->next_failure : TimePoint::min();
}

int cancellation_error() noexcept {
  detail::Waiter& self = *detail::this_waiter();
  give_way();  // or a loop of timeouts that have already passed would starve other tasks
  detail::note_failed_call(self);
  if (Report* const report = last_report()) {
    *report = {
        .causes = Causes::of(self), .ended_since{}, .next_failure = later(now(), kFailureInterval)};
  }
  return ECANCELED;
}

bool cannot_survive_failure(const void* caller) noexcept {
  return caller != nullptr &&
         dl_iterate_phdr(is_intolerant_and_contains, const_cast<void*>(caller)) != 0;
}

}  // namespace sinew::hook

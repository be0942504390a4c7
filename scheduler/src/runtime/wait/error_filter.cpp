// The type_info of AnyErrorWhileCancelled and of CancelledWithCause.
//
// The runtime searches for a handler by asking the type_info of each catch clause whether it
// matches. These go by the state of the waiter, and not just by the exception's type. The classes'
// destructors are never defined, so the compiler leaves their type_info to us.
#include <array>
#include <cstddef>
#include <new>
#include <sinew/cancel.hpp>
#include <sinew/coro/lasting.hpp>
#include <typeinfo>

#include "runtime/wait/deadline.hpp"

namespace sinew::detail {
namespace {

class FilterType final : public std::type_info {
 public:
  using Matches = bool (*)(const Waiter& self, const type_info& thrown);
  FilterType(const char* mangled_name, Matches matches) noexcept
      : type_info(mangled_name), matches_(matches) {}

  // NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): libstdc++'s name
  bool __do_catch(const type_info* thrown, void** /*object*/, unsigned /*depth*/) const override {
    const Waiter* const self = this_waiter();
    return self != nullptr && matches_(*self, *thrown);
  }

 private:
  Matches matches_;
};

bool is_in_expired_block(const Waiter& self, const std::type_info& /*thrown*/) noexcept {
  for (const CancelFrame* frame = self.frames; frame != nullptr; frame = frame->outer) {
    if (has_expired(*frame)) return true;
  }
  return false;
}

bool is_cancelled_with_cause(const Waiter& self, const std::type_info& thrown) noexcept {
  return self.alert.load(std::memory_order_relaxed) && thrown == typeid(Cancelled);
}

}  // namespace

using FilterStorage = std::array<std::byte, sizeof(FilterType)>;
alignas(FilterType) [[gnu::used]] FilterStorage any_error_while_cancelled
    asm("_ZTIN5sinew6detail22AnyErrorWhileCancelledE");
alignas(FilterType) [[gnu::used]] FilterStorage cancelled_with_cause
    asm("_ZTIN5sinew6detail18CancelledWithCauseE");

[[gnu::constructor(coro::kLoadFirst)]] static void make_filter_types() {
  new (any_error_while_cancelled.data())
      FilterType("N5sinew6detail22AnyErrorWhileCancelledE", is_in_expired_block);
  new (cancelled_with_cause.data())
      FilterType("N5sinew6detail18CancelledWithCauseE", is_cancelled_with_cause);
}

}  // namespace sinew::detail

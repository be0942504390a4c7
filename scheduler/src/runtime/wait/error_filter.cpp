// The type_info of AnyErrorWhileCancelled.
//
// The runtime searches for a handler by asking the type_info of each catch clause whether it
// matches. This one goes by the state of the waiter instead of the exception's type. The class's
// destructor is never defined, so the compiler leaves its type_info to us.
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
  FilterType() noexcept : type_info("N5sinew6detail22AnyErrorWhileCancelledE") {}

  // NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): libstdc++'s name
  bool __do_catch(const type_info* /*thrown*/, void** /*object*/,
                  unsigned /*depth*/) const override {
    const Waiter* const self = this_waiter();
    for (const CancelFrame* frame = self != nullptr ? self->frames : nullptr; frame != nullptr;
         frame = frame->outer) {
      if (has_expired(*frame)) return true;
    }
    return false;
  }
};

}  // namespace

alignas(FilterType) [[gnu::used]] std::array<std::byte, sizeof(FilterType)> filter_type
    asm("_ZTIN5sinew6detail22AnyErrorWhileCancelledE");

[[gnu::constructor(coro::kLoadFirst)]] static void make_filter_type() {
  new (filter_type.data()) FilterType;
}

}  // namespace sinew::detail

#include "platform/thread_pointer.hpp"

#include <sinew/coro/features.hpp>
#include <sinew/coro/lasting.hpp>

namespace sinew::detail {

constinit bool can_write_fs_base = false;

[[gnu::constructor(coro::kLoadFirst)]] static void look_for_fs_base_instructions() {
  constexpr unsigned long kFsGsBase = 1 << 1;  // HWCAP2_FSGSBASE, which older headers lack
  can_write_fs_base = (getauxval(AT_HWCAP2) & kFsGsBase) != 0 && coro::feature_enabled("fsgsbase");
}

[[gnu::noinline]] void* thread_pointer() noexcept {
  asm volatile("");  // a side effect, so that calls are never merged
  return __builtin_thread_pointer();
}

}  // namespace sinew::detail

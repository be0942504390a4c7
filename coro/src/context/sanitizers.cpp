#include "context/sanitizers.hpp"

#include <cstdlib>
#include <new>
#include <sinew/coro/tsan.hpp>

// Weak, so they are null in a process without that sanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake, const void** bottom, size_t* size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, size_t size);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);

#ifdef __SANITIZE_THREAD__
[[gnu::weak]] const char* __tsan_default_suppressions() { return SINEW_TSAN_SUPPRESSIONS; }
#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace sinew::coro::detail {
namespace {

bool has_asan() noexcept { return __asan_unpoison_memory_region != nullptr; }
bool has_tsan() noexcept { return __tsan_switch_to_fiber != nullptr; }

/// Lies on the stack of a suspended coroutine, whose Context::note points to it.
struct alignas(16) Notes {
  Context* context = nullptr;  // null for a coroutine that has ended
  const void* bottom = nullptr;
  std::size_t size = 0;
  void* fake_frames = nullptr;
  void* fiber = nullptr;
};

// Inlined into a function that ASan skips, it would leave its locals marked as out of scope.
[[gnu::noinline]] void move_state(ThreadState thread, Context& from, const Context& to) noexcept {
  swap_state(thread, from, to);
}

// TSan pairs each function's entry with its exit on one fiber, so the annotation and the jump must
// share a frame.
[[gnu::always_inline]] inline Transfer depart(Notes& own, Context& to) noexcept {
  const Notes& target = *static_cast<Notes*>(to.note);
  void* const registers = to.registers.exchange(nullptr, std::memory_order_relaxed);
  if (has_asan()) {
    void** const keep = own.context != nullptr ? &own.fake_frames : nullptr;
    __sanitizer_start_switch_fiber(keep, target.bottom, target.size);
  }
  if (has_tsan()) {
    own.fiber = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(target.fiber, 0);
  }
  return boost::context::detail::jump_fcontext(registers, &own);
}

[[gnu::no_sanitize_address]] void arrive(Transfer transfer, void* fake_frames) noexcept {
  Notes& previous = *static_cast<Notes*>(transfer.data);
  if (has_asan()) __sanitizer_finish_switch_fiber(fake_frames, &previous.bottom, &previous.size);
  if (previous.context != nullptr) {
    previous.context->note = &previous;
    previous.context->registers.store(transfer.fctx, std::memory_order_release);
  } else if (has_tsan()) {
    __tsan_destroy_fiber(previous.fiber);
  }
}

}  // namespace

// Set before any user's static constructor can start a coroutine.
bool sanitized = false;
[[gnu::constructor(101)]] static void find_sanitizers() { sanitized = has_asan() || has_tsan(); }

void forget_frames(const Stack& stack) noexcept {
  if (!has_asan()) return;
  __asan_unpoison_memory_region(stack.bottom(),
                                static_cast<std::size_t>(stack.top() - stack.bottom()));
}

std::byte* prepare_annotated(Context& context, const Stack& stack) noexcept {
  forget_frames(stack);
  std::byte* const top = stack.top() - sizeof(Notes);
  context.note = new (top) Notes{.context = &context,
                                 .bottom = stack.bottom(),
                                 .size = static_cast<std::size_t>(stack.top() - stack.bottom()),
                                 .fiber = has_tsan() ? __tsan_create_fiber(0) : nullptr};
  return top;
}

void enter_annotated(Transfer transfer) noexcept { arrive(transfer, nullptr); }

// ASan would move `own` to a fake frame, and leaving for good frees those before it is read.
[[gnu::no_sanitize_address]] void leave_annotated(ThreadState thread, Context& to) noexcept {
  Context ended;
  move_state(thread, ended, to);
  Notes own;
  depart(own, to);
  std::abort();
}

[[gnu::no_sanitize_address]] void jump_annotated(ThreadState thread, Context& from,
                                                 Context& to) noexcept {
  move_state(thread, from, to);
  Notes own{.context = &from};
  const Transfer back = depart(own, to);
  arrive(back, own.fake_frames);
}

}  // namespace sinew::coro::detail

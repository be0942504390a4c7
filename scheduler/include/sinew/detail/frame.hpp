// A coroutine's *frame* is the memory in which the compiler keeps its state. The chain of Async
// coroutines that await each other is linked through theirs.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sinew::detail {

/// What std::coroutine_handle::from_promise() points to: the two functions that every compiler puts
/// before the promise, and the first member of an Async's promise.
///
/// That is normally the start of the frame. But GCC before 11.4 and 12.3 puts some temporaries in
/// front of it, if a coroutine has `co_await` in a condition and declares no variable. A handle
/// would then resume that coroutine with the wrong address, so none is used for that.
struct FrameHeader {
  /// The low bits of `link`, which count the words in front of the header.
  static constexpr std::uintptr_t kOffsetBits = sizeof(void*) - 1;

  [[gnu::always_inline]] void resume() { resume_function(start()); }
  [[gnu::always_inline]] void destroy() noexcept { destroy_function(start()); }
  [[nodiscard]] bool has_ended() const noexcept { return resume_function == nullptr; }

  /// The coroutine that awaits this one, or null if the driver does.
  [[nodiscard]] FrameHeader* caller() const noexcept {
    return reinterpret_cast<FrameHeader*>(link &
                                          ~kOffsetBits);  // NOLINT(performance-no-int-to-ptr)
  }
  void set_caller(const FrameHeader* header) noexcept {
    link |= reinterpret_cast<std::uintptr_t>(header);
  }
  [[nodiscard]] void* start() noexcept {
    return reinterpret_cast<std::byte*>(this) - (link & kOffsetBits) * sizeof(void*);
  }

  void (*resume_function)(void*);
  void (*destroy_function)(void*);
  std::uintptr_t link;
} __attribute__((may_alias));

}  // namespace sinew::detail

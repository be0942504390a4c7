// The unwinder can only walk the stack that it is running on. So a suspended coroutine's stack is
// copied, and the unwinder is run on top of the copy. That needs no knowledge of how Boost saves
// registers, and neither grows the real stack nor could overflow it. A frame that is found through
// a frame pointer leads back to the real stack, which says the same.
#include <unwind.h>

#include <algorithm>
#include <array>
#include <sinew/coro/backtrace.hpp>

#include "context/valgrind.hpp"

namespace sinew::coro {
namespace {

namespace fcontext = boost::context::detail;

/// For the unwinder, and the dynamic linker's first call of it.
constexpr std::size_t kWorkingWords = (std::size_t{128} << 10) / sizeof(std::uintptr_t);
constexpr std::uintptr_t kAlignment = 64;

struct Walk {
  std::span<std::uintptr_t> room;
  std::size_t count = 0;
  bool stops_at_signal = false;
  bool is_past_trampoline = false;
  std::uintptr_t wanted_function = 0;  // if set, nothing is recorded, and `count` is 1 once found
};

#ifdef __ARM_EABI__
/// ARM's tables do not mark a signal's frame, so it is known by the code that a handler returns to:
/// that puts the number of sigreturn or rt_sigreturn in r7, by an ARM or a Thumb instruction.
std::uintptr_t address_of(_Unwind_Context* frame, Walk& walk, int& was_interrupted) {
  constexpr std::array<std::uint32_t, 4> kTrampolines{0xe3a07077, 0xe3a070ad, 0x0777f04f,
                                                      0x07adf04f};
  const std::uintptr_t address = _Unwind_GetIP(frame);
  std::uint32_t instruction = 0;
  std::memcpy(&instruction, reinterpret_cast<const void*>(address), sizeof instruction);
  was_interrupted =
      std::exchange(walk.is_past_trampoline, std::ranges::count(kTrampolines, instruction) != 0);
  return address;
}
#else
std::uintptr_t address_of(_Unwind_Context* frame, Walk& /*walk*/, int& was_interrupted) {
  return _Unwind_GetIPInfo(frame, &was_interrupted);
}
#endif

_Unwind_Reason_Code note_frame(_Unwind_Context* frame, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  if (walk.wanted_function != 0) {
    // ARM marks a Thumb function in the lowest bit of a pointer to it.
    walk.count = (_Unwind_GetRegionStart(frame) | 1) == (walk.wanted_function | 1) ? 1 : 0;
    return walk.count == 1 ? _URC_END_OF_STACK : _URC_NO_REASON;
  }
  int was_interrupted = 0;
  const std::uintptr_t address = address_of(frame, walk, was_interrupted);
  if (was_interrupted != 0 && std::exchange(walk.stops_at_signal, false)) {
    std::fill_n(walk.room.begin(), std::exchange(walk.count, 0), 0);
  }
  if (walk.count == walk.room.size() || (address == 0 && was_interrupted == 0)) {
    return _URC_END_OF_STACK;
  }
  walk.room[walk.count++] = was_interrupted != 0 ? address : address - 1;
  return _URC_NO_REASON;
}

#ifdef __x86_64__
[[gnu::force_align_arg_pointer]]  // jump.S leaves the stack a word out
#endif
__attribute__((no_sanitize("address", "thread", "undefined"))) Transfer
walk_and_go_back(Transfer from) {
  _Unwind_Backtrace(note_frame, from.data);
  return fcontext::jump_fcontext(from.fctx, nullptr);
}

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void copy(const volatile std::uintptr_t* from,
                                                                std::size_t count,
                                                                std::uintptr_t* to) {
  for (std::size_t index = 0; index < count; ++index) to[index] = from[index];
}

void walk_suspended(const void* registers, const Stack& stack, std::vector<std::uintptr_t>& scratch,
                    Walk& walk) {
  const auto* const saved = static_cast<const std::byte*>(registers);
  if (!stack || saved < stack.bottom() || saved >= stack.top()) return;
  const auto words = static_cast<std::size_t>(stack.top() - saved) / sizeof(std::uintptr_t);
  scratch.resize(std::max(scratch.size(), kWorkingWords + words));

  std::uintptr_t* place = scratch.data() + kWorkingWords;
  const auto offset = [](const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % kAlignment;
  };
  while (offset(place) != offset(saved)) --place;
  copy(reinterpret_cast<const std::uintptr_t*>(saved), words, place);

  const std::span<std::byte> memory = std::as_writable_bytes(std::span(scratch));
  const detail::valgrind::KnownStack known(memory);
  fcontext::ontop_fcontext(place, &walk, walk_and_go_back);
  detail::valgrind::renew(memory);  // the frames that have returned were marked as gone
}

}  // namespace

std::span<std::uintptr_t> own_backtrace(std::span<std::uintptr_t> room) noexcept {
  Walk walk{.room = room, .stops_at_signal = true};
  _Unwind_Backtrace(note_frame, &walk);
  return room.first(walk.count);
}

std::span<std::uintptr_t> Tracer::trace(const void* registers, const Stack& stack,
                                        std::span<std::uintptr_t> room) {
  Walk walk{.room = room};
  walk_suspended(registers, stack, scratch_, walk);
  return room.first(walk.count);
}

bool Tracer::leads_to(const void* registers, const Stack& stack, Entry entry) {
  Walk walk{.room{}, .wanted_function = reinterpret_cast<std::uintptr_t>(entry)};
  walk_suspended(registers, stack, scratch_, walk);
  return walk.count == 1;
}

}  // namespace sinew::coro

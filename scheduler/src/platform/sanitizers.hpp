#pragma once

extern "C" [[gnu::weak]] void __tsan_init();  // NOLINT(*-reserved-identifier, *-identifier-naming)

namespace sinew::detail {

/// Whether TSan is in the process, which a program can have without Sinew being built for it.
inline bool has_thread_sanitizer() noexcept { return __tsan_init != nullptr; }

}  // namespace sinew::detail

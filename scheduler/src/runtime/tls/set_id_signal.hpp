// Keeps setuid() and its relatives working while tasks run on TLS blocks.
#pragma once

namespace sinew::detail {

/// Call it after a thread has been started, which makes glibc install its handler. It is harmless
/// to call it again.
void wrap_set_id_handler() noexcept;

}  // namespace sinew::detail

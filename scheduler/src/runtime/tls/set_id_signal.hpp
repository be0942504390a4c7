// Keeps setuid() and its relatives working while tasks run on TLS blocks.
#pragma once

namespace sinew::detail {

/// Call it after a thread has been started, which makes glibc install its handler. It is harmless
/// to call it again.
void wrap_set_id_handler() noexcept;

/// For a donor that is about to end without glibc's knowledge, and has given up its real id. A call
/// that has read that id already would wait for ever for the donor to handle its signal.
void wait_for_set_id_calls() noexcept;

}  // namespace sinew::detail

// Stands in for uring.cpp where there is no liburing. No Uring is ever made.
#include "runtime/reactor/uring.hpp"

struct io_uring {};  // NOLINT(readability-identifier-naming)

namespace sinew::detail {

std::unique_ptr<Uring> Uring::make(int /*poll_set*/) noexcept { return nullptr; }
Uring::~Uring() = default;
void Uring::listen() noexcept {}
bool Uring::is_silent() noexcept { return false; }
bool Uring::can_sleep() const noexcept { return false; }
void Uring::sleep(TimePoint /*deadline*/) noexcept {}

}  // namespace sinew::detail

// The priorities that are lent to one waiter. No call takes longer with more of them than a few
// dozen steps, or allocates. The caller holds the waiter's lock.
#pragma once

#include <sinew/detail/waiter.hpp>

namespace sinew::detail {

/// The loan's priority must not change until it is removed.
void add_loan(InheritedPriority*& root, InheritedPriority& loan) noexcept;
void remove_loan(InheritedPriority*& root, InheritedPriority& loan) noexcept;
/// 0 if there is none.
[[nodiscard]] std::uint8_t highest_loan(const InheritedPriority* root) noexcept;

}  // namespace sinew::detail

// A digital search tree: each loan lies somewhere on the path that the bits of its key spell out.
// The key is the priority, highest bit first, and then the loan's address, lowest bit first. So the
// tree needs no balancing, and the highest priority is on the path that keeps to the higher side.
#include "runtime/wait/priority_inheritance.hpp"

#include <algorithm>

namespace sinew::detail {
namespace {

constexpr unsigned kPriorityBits = 8;

/// The link that points to the loan or, if it is not in the tree, the null one where it belongs.
InheritedPriority*& link_for(InheritedPriority*& root, const InheritedPriority& loan) noexcept {
  const std::uintptr_t address =
      reinterpret_cast<std::uintptr_t>(&loan) / alignof(InheritedPriority);
  InheritedPriority** link = &root;
  for (unsigned depth = 0; *link != nullptr && *link != &loan; ++depth) {
    const std::uintptr_t bits = depth < kPriorityBits
                                    ? std::uintptr_t{loan.priority} >> (kPriorityBits - 1 - depth)
                                    : address >> (depth - kPriorityBits);
    link = (bits & 1) != 0 ? &(*link)->higher : &(*link)->lower;
  }
  return *link;
}

}  // namespace

void add_loan(InheritedPriority*& root, InheritedPriority& loan) noexcept {
  loan.lower = loan.higher = nullptr;
  link_for(root, loan) = &loan;
}

void remove_loan(InheritedPriority*& root, InheritedPriority& loan) noexcept {
  InheritedPriority*& link = link_for(root, loan);
  if (link == nullptr) return;
  // Any leaf below it can take its place, since their keys begin alike.
  InheritedPriority** to_leaf = &link;
  while ((*to_leaf)->lower != nullptr || (*to_leaf)->higher != nullptr) {
    to_leaf = (*to_leaf)->lower != nullptr ? &(*to_leaf)->lower : &(*to_leaf)->higher;
  }
  InheritedPriority& leaf = *std::exchange(*to_leaf, nullptr);
  if (&leaf == &loan) return;
  leaf.lower = loan.lower;
  leaf.higher = loan.higher;
  link = &leaf;
}

std::uint8_t highest_loan(const InheritedPriority* root) noexcept {
  std::uint8_t highest = 0;
  for (const InheritedPriority* loan = root; loan != nullptr;
       loan = loan->higher != nullptr ? loan->higher : loan->lower) {
    highest = std::max(highest, loan->priority);
  }
  return highest;
}

}  // namespace sinew::detail

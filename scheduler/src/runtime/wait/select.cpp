// Choosing fairly among several operations, and Selector's storage for its cases.
#include <algorithm>
#include <sinew/async.hpp>
#include <sinew/select.hpp>

namespace sinew {

Operation* detail::attempt_any(std::span<Operation*> operations) {
  // A shuffle that stops at the first success. Starting a fixed order at a random place would
  // favour an operation that follows idle ones.
  for (std::size_t left = operations.size(); left > 0; --left) {
    Operation*& candidate = operations[left - 1];
    if (left > 1) std::swap(candidate, operations[random_below(static_cast<std::uint32_t>(left))]);
    if (candidate->attempt()) return candidate;
  }
  return nullptr;
}

namespace {

/// Attempts that fail one after another do not show that nothing was ready: another thread may have
/// filled the channel that was tried first, and then emptied the one that was tried second. So the
/// queued operations are enlisted together for an instant, and the others attempted after that.
Operation* attempt_all_at_once(std::span<Operation*> operations) {
  const std::ranges::subrange others = std::ranges::partition(operations, &Operation::is_queued);
  const std::span<Operation*> queued(operations.begin(), others.begin());
  while (!queued.empty()) {
    bool none_was_ready = false;
    if (Operation* const winner =
            detail::Waiting::probe(detail::current_waiter(), queued, none_was_ready)) {
      return winner;
    }
    if (none_was_ready) break;
    if (Operation* const winner = detail::attempt_any(queued)) return winner;
  }
  return queued.empty() ? nullptr : detail::attempt_any(others);
}

}  // namespace

Operation* try_any(std::span<Operation*> operations) {
  detail::Losers losers{operations};
  losers.winner = detail::attempt_any(operations);
  if (losers.winner == nullptr && operations.size() > 1) {
    losers.winner = attempt_all_at_once(operations);
  }
  return losers.winner;
}

void* Selector::reserve(std::size_t bytes) {
  const std::size_t index = operations_.size();
  if (index == slots_.size()) slots_.emplace_back();
  operations_.reserve(slots_.capacity());  // so that add() cannot fail
  std::vector<std::max_align_t>& memory = slots_[index].memory;
  memory.resize(std::max(memory.size(), bytes / sizeof(std::max_align_t) + 1));
  return memory.data();
}

void Selector::add(AnyCase& entry, Operation& operation) noexcept {
  Slot& slot = slots_[operations_.size()];
  slot.entry = &entry;
  slot.operation = &operation;
  operations_.push_back(&operation);
}

void Selector::clear() noexcept {
  for (std::size_t index = 0; index < operations_.size(); ++index) slots_[index].entry->~AnyCase();
  operations_.clear();
}

template <class Choose>
std::optional<std::size_t> Selector::run(Choose choose) {
  const auto use_up = [](Selector* selector) { selector->clear(); };
  const std::unique_ptr<Selector, decltype(use_up)> cases(this);
  const Operation* const winner = choose(operations_);
  if (winner == nullptr) return std::nullopt;
  std::size_t index = 0;
  while (slots_[index].operation != winner) ++index;
  slots_[index].entry->run();
  return index;
}

std::size_t Selector::wait() {
  return run([](std::span<Operation*> operations) { return &wait_any(operations); }).value_or(0);
}

Async<std::size_t> Selector::waiting() {
  Operation* winner = nullptr;
  try {
    winner = co_await selecting_any(operations_);
  } catch (...) {
    clear();
    throw;
  }
  co_return run([winner](std::span<Operation*> /*operations*/) { return winner; }).value_or(0);
}

std::optional<std::size_t> Selector::try_now() { return run(try_any); }

}  // namespace sinew

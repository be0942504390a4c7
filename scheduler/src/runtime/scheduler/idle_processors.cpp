#include "core/idlers.hpp"

#include "core/core.hpp"

namespace sinew::detail {

bool Idlers::begin_search() noexcept {
  if (2 * (counts_ / kSearcher + 1) > core_.processor_count()) return false;
  counts_ += kSearcher;
  return true;
}

void Idlers::end_search() noexcept {
  if (!needs_searcher(counts_ -= kSearcher)) return;
  for (Processor& processor : core_.processors()) {
    if (&processor != this_processor() && processor.glance().waiting > 0 &&
        !processor.attention().has(Attention::kIdle)) {
      return wake_searcher();
    }
  }
}

void Idlers::wake_searcher() noexcept {
  std::uint32_t counts = counts_;
  do {
    if (!needs_searcher(counts)) return;
  } while (!counts_.compare_exchange_weak(counts, counts + kSearcher));

  for (Processor& processor : core_.processors()) {
    if (processor.attention().raise_if(
            Attention::kSearch, Attention::kAsleep,
            Attention::kSearch | Attention::kDismissed | Attention::kReserved)) {
      return;
    }
  }
  counts_ -= kSearcher;  // the sleepers have woken by themselves
}

}  // namespace sinew::detail

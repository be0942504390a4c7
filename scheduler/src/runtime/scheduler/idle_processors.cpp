#include "runtime/scheduler/idle_processors.hpp"

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {

bool IdleProcessors::begin_search() noexcept {
  if (2 * (counts_ / kSearcher + 1) > scheduler_.processors.size()) return false;
  counts_ += kSearcher;
  return true;
}

void IdleProcessors::end_search() noexcept {
  if (!needs_searcher(counts_ -= kSearcher)) return;
  for (Processor& processor : scheduler_.processors) {
    if (&processor != this_processor() && processor.load().waiting > 0 &&
        !processor.flags.has(ProcessorFlags::kIdle)) {
      return wake_searcher();
    }
  }
}

void IdleProcessors::wake_searcher() noexcept {
  std::uint32_t counts = counts_;
  do {
    if (!needs_searcher(counts)) return;
  } while (!counts_.compare_exchange_weak(counts, counts + kSearcher));

  for (Processor& processor : scheduler_.processors) {
    if (processor.flags.raise_if(
            ProcessorFlags::kSearch, ProcessorFlags::kAsleep,
            ProcessorFlags::kSearch | ProcessorFlags::kDismissed | ProcessorFlags::kReserved)) {
      return;
    }
  }
  counts_ -= kSearcher;  // the sleepers have woken by themselves
}

}  // namespace sinew::detail

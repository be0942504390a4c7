#include "runtime/scheduler/balancer.hpp"

#include <array>
#include <optional>

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

/// Bounds the work of one tick. The others have their turn at later ticks.
constexpr std::size_t kMostSources = 16;

bool may_take(Processor& processor) noexcept {
  return !processor.flags.has(ProcessorFlags::kIdle | ProcessorFlags::kDismissed |
                              ProcessorFlags::kReserved);
}

/// Nothing if the taker is to leave the source alone. Otherwise how many tasks it may take that
/// only equal its own.
std::optional<std::size_t> equals_to_take(const Processor& taker, const Processor& source,
                                          TimePoint time) noexcept {
  if (&source == &taker || source.queue.top_priority() < taker.queue.top_priority())
    return std::nullopt;
  const bool outranks = source.queue.top_priority() > taker.queue.top_priority();
  if ((source.stuck || outranks) &&
      source.observation.flowing_at < taker.observation.last_round_began) {
    return SIZE_MAX;
  }
  const std::size_t own = taker.load().waiting;
  if (const std::size_t other = source.load().waiting;
      source.observation.heard_at != time && other > own + 1) {
    return (other - own) / 2;
  }
  return outranks ? std::optional<std::size_t>(0) : std::nullopt;
}

}  // namespace

void Balancer::observe(TimePoint time) noexcept {
  std::uint8_t lowest_running = kMaxPriority;
  for (Processor& processor : scheduler_.processors) {
    if (may_take(processor) && !processor.stuck) {
      lowest_running = std::min(lowest_running, processor.queue.top_priority());
    }
  }
  for (Processor& processor : scheduler_.processors) {
    Observation& seen = processor.observation;
    if (seen.heard_at != time) processor.inbox.collect();  // or a priority there would be missed
    const LoadSnapshot glance = processor.load();
    if (glance.waiting == 0 ||
        (seen.heard_at == time && processor.queue.top_priority() <= lowest_running)) {
      seen.flowing_at = time;
    }
    if (glance.switches < seen.round_end) continue;
    seen.last_round_began = std::exchange(seen.round_began, time);
    seen.round_end = glance.switches + std::max<std::size_t>(glance.waiting, 1);
  }
}

void Balancer::tick(TimePoint time) noexcept {
  observe(time);
  const std::size_t count = scheduler_.processors.size();
  std::array<Processor*, kMostSources> sources{};
  std::size_t source_count = 0;
  ++ticks_;
  for (std::size_t step = 0; step < count && source_count < kMostSources; ++step) {
    Processor& processor = scheduler_.processors[(ticks_ + step) % count];
    if (processor.load().waiting > 0 && !processor.flags.has(ProcessorFlags::kIdle)) {
      sources[source_count++] = &processor;
    }
  }
  for (Processor& taker : scheduler_.processors) {
    Processor* source = nullptr;
    std::optional<std::size_t> equals;
    for (std::size_t step = 0; step < source_count && !equals && may_take(taker); ++step) {
      source = sources[(taker.index + step) % source_count];
      equals = equals_to_take(taker, *source, time);
    }
    taker.migration.request(equals ? source : nullptr, equals.value_or(0));
  }
  if (source_count > 0) scheduler_.idle.offer_work();
}

}  // namespace sinew::detail

#include "runtime/processor/processor.hpp"

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {

Processor::Processor(SchedulerState& owner, std::size_t position)
    : scheduler(owner),
      index(position),
      loop(*this, owner.options.seed.value_or(position)),
      stacks(!owner.is_hosted()) {
  if (scheduler.is_hosted()) poller.replace_reactor();
  observer::processor_created(*this);
  ProcessorRegistry().add(registry_entry);
  choose_kind_of_switch();  // from here on, note_module() repeats this
}

Processor::~Processor() {
  thread.own.join();  // before the parts that it uses are destroyed
  ProcessorRegistry().remove(registry_entry);
}

ProcessorStatistics Processor::statistics() const noexcept {
  return {.switches = queue.switches(),
          .steals = steals.get(),
          .collections = gc_queue.collections(),
          .uncollected = gc_queue.size(),
          .ready = queue.size() + inbox.size(),
          .has_thread = !scheduler.is_hosted() && !flags.has(ProcessorFlags::kRetired)};
}

std::size_t Processor::give_up(std::size_t limit, TaskList& taken) noexcept {
  std::size_t count = 0;
  give_up_chosen(taken, [&](const TaskRecord& /*task*/) {
    return count < limit ? (++count, Choice::take) : Choice::stop;
  });
  return count;
}

void Processor::adopt(TaskList& taken) noexcept {
  if (taken.empty()) return;
  const RunQueue::Guard guard(queue);
  while (!taken.empty()) {
    auto& last = static_cast<TaskRecord&>(*taken.previous);
    TaskList::remove(last);
    queue.push_front(last);
    steals.add(1);
  }
}

void Processor::publish_load(TimePoint time) noexcept {
  constexpr std::size_t kQuickInterval = 16;  // so that a turn takes a microsecond or less
  constexpr Duration kValidity = std::chrono::microseconds(40);  // it outlasts two maintenances
  if (pacer.poll_interval() >= kQuickInterval) published_load.publish(load(), time + kValidity);
}

// The first look needs no lock: whoever adds a slot afterwards releases it in good time.
void Processor::release_slots() noexcept SINEW_UNCHECKED_LOCKING {
  if (!slots.any()) return;
  std::uint32_t count = 0;
  {
    const RunQueue::Guard guard(queue);
    count = slots.give_up();
  }
  if (count > 0 && scheduler.task_counter.release(count) && scheduler.lifetime.stops_when_done) {
    scheduler.begin_stop();
  }
}

void Processor::choose_kind_of_switch() noexcept {
  if (coro::detail::sanitized || hooks_are_linked || scheduler.tls_pool.is_needed()) {
    thread.is_careful = true;
  }
}

void Processor::clean_up() noexcept {
  inbox.read();
  stacks.clear();
  tls_cache.clear(scheduler.tls_pool);
  blocks.flush();
}

}  // namespace sinew::detail

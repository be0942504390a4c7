// Publishes what gdb/sinew-gdb.py needs in order to find the tasks of a process or a core file.
#include <array>
#include <cstdio>
#include <mutex>

#include "diagnostics/crash.hpp"
#include "runtime/observer.hpp"
#include "runtime/processor/processor.hpp"

namespace sinew::detail {

/// "name=number" pairs that give the offsets of fields. This and `sinew_processors` are all that
/// the script knows of the library, so it needs no debug information.
extern "C" {
[[gnu::used]] constinit std::array<char, 512> sinew_layout{};
}

#pragma GCC diagnostic ignored "-Winvalid-offsetof"

// It takes the addresses of guarded fields, and reads none.
static void describe_layout(const Processor& processor) noexcept SINEW_UNCHECKED_LOCKING {
  const auto offset = [](const auto* whole, const auto* part) {
    return reinterpret_cast<std::intptr_t>(part) - reinterpret_cast<std::intptr_t>(whole);
  };
  static constexpr TaskType kNoType{};
  const TaskRecord task(kNoType, 0);
  const auto in_task = [&](const auto& part) { return offset(&task, &part); };
  const auto in_processor = [&](const void* part) { return offset(&processor, part); };
  std::snprintf(
      sinew_layout.data(), sinew_layout.size(),
      "registry_entry=%td current=%td thread=%td tasks=%td levels=%td in_registry=%td "
      "in_queue=%td registers=%td priority=%td waiting=%td winner=%td type=%td id=%td named=%td "
      "parts=%zu snapshot_size=%zu record_size=%zu function=%d",
      in_processor(&processor.registry_entry), in_processor(processor.queue.address_of_current()),
      in_processor(&processor.thread.handle), in_processor(&processor.tasks.head()),
      in_processor(processor.queue.address_of_levels()),
      in_task(static_cast<const Link<InTaskRegistry>&>(task)),
      in_task(static_cast<const Link<InRunQueue>&>(task)), in_task(task.context.registers),
      in_task(task.priority), in_task(task.waiting), in_task(task.winner), in_task(task.type),
      in_task(task.id), in_task(task.named), offsetof(TaskType, signature.parts),
      offsetof(TaskType, signature.snapshot_size), offsetof(TaskType, record_size),
      static_cast<int>(ValueKind::function));
}

void observer::processor_created(const Processor& processor) noexcept {
  install_crash_handlers();
  // Once is enough, since all processors are laid out alike.
  static constinit std::once_flag once;
  std::call_once(once, describe_layout, processor);
}

}  // namespace sinew::detail

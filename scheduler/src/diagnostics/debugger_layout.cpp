// Publishes what gdb/sinew-gdb.py needs in order to find the tasks of a process or a core file.
#include <array>
#include <cstdio>
#include <cstring>
#include <mutex>

#include "diagnostics/crash.hpp"
#include "runtime/observer.hpp"
#include "runtime/processor/processor.hpp"

namespace sinew::detail {

/// "name=number" pairs that give the offsets of fields, and a few constants. This and
/// `sinew_processors` are all that the script knows of the library, so it needs no debug
/// information.
extern "C" {
[[gnu::used]] constinit std::array<char, 704> sinew_layout{};
}

// It takes the addresses of guarded fields, and reads none.
static void describe_layout(const Processor& processor) noexcept SINEW_UNCHECKED_LOCKING {
  const auto offset = [](const auto* whole, const auto* part) {
    return reinterpret_cast<std::intptr_t>(part) - reinterpret_cast<std::intptr_t>(whole);
  };
  static constexpr TaskType kNoType{};
  const TaskRecord task(kNoType, 0);
  const auto in_task = [&](const auto& part) { return offset(&task, &part); };
  const auto in_processor = [&](const void* part) { return offset(&processor, part); };
  const auto in_type = [&](const auto& part) { return offset(&kNoType, &part); };
  const auto kind = [](ValueKind value) { return static_cast<std::intptr_t>(value); };
  const std::initializer_list<std::pair<const char*, std::intptr_t>> entries{
      {"registry_entry", in_processor(&processor.registry_entry)},
      {"current", in_processor(processor.queue.address_of_current())},
      {"thread", in_processor(&processor.thread.handle)},
      {"thread_id", in_processor(&processor.thread.id)},
      {"tasks", in_processor(&processor.tasks.head())},
      {"levels", in_processor(processor.queue.address_of_levels())},
      {"in_registry", in_task(static_cast<const Link<InTaskRegistry>&>(task))},
      {"in_queue", in_task(static_cast<const Link<InRunQueue>&>(task))},
      {"registers", in_task(task.context.registers)},
      {"needs_stack", kNeedsStack},
      {"needs_guard", kNeedsGuard},
      {"stack", in_task(task.stack)},  // it is one pointer, to the slot
      {"saved_registers", offsetof(coro::detail::StackSlot, saved_registers)},
      {"frame", in_task(task.context.note)},  // see suspension_of()
      {"priority", in_task(task.priority)},
      {"waiting", in_task(task.waiting)},
      {"winner", in_task(task.winner)},
      {"type", in_task(task.type)},
      {"id", in_task(task.id)},
      {"named", in_task(task.named)},
      {"parts", in_type(kNoType.signature.parts)},
      {"part_count", in_type(kNoType.signature.count)},
      {"snapshot_size", in_type(kNoType.signature.snapshot_size)},
      {"record_size", in_type(kNoType.record_size)},
      {"boolean", kind(ValueKind::boolean)},
      {"character", kind(ValueKind::character)},
      {"signed", kind(ValueKind::signed_number)},
      {"unsigned", kind(ValueKind::unsigned_number)},
      {"real", kind(ValueKind::real)},
      {"pointer", kind(ValueKind::pointer)},
      {"c_string", kind(ValueKind::c_string)},
      {"function", kind(ValueKind::function)},
      {"text", kind(ValueKind::text)},
      {"text_was_cut", kTextWasCut},
  };
  std::size_t length = 0;
  for (const auto& [name, number] : entries) {
    std::snprintf(&sinew_layout[length], sinew_layout.size() - length, "%s=%td ", name, number);
    length = std::strlen(sinew_layout.data());
  }
}

void observer::processor_created(const Processor& processor) noexcept {
  install_crash_handlers();
  // Once is enough, since all processors are laid out alike.
  static constinit std::once_flag once;
  std::call_once(once, describe_layout, processor);
}

}  // namespace sinew::detail

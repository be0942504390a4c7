#include "dump/directory.hpp"

#include <pthread.h>

#include <sinew/coro/lasting.hpp>

#include "core/core.hpp"

namespace sinew::detail {

extern "C" {
/// These two are all that gdb/sinew-gdb.py knows of the library, so it needs no debug information.
/// The list of processors, and "name=number" pairs that say where things lie in memory.
[[gnu::used]] constinit Link<InDirectory> sinew_processors{&sinew_processors, &sinew_processors};
[[gnu::used]] constinit std::array<char, 512> sinew_layout{};
}

namespace {

constinit std::mutex mutex;

/// Whoever held it, as for the whole of a dump, is not in the child.
[[gnu::constructor(coro::kLoadFirst)]] void prepare_directory_for_forks() {
  pthread_atfork(nullptr, nullptr, [] { std::construct_at(&mutex); });
}

}  // namespace

#pragma GCC diagnostic ignored "-Winvalid-offsetof"

void Processor::describe_layout() const noexcept {
  const auto offset = [](const auto* whole, const auto* part) {
    return reinterpret_cast<std::intptr_t>(part) - reinterpret_cast<std::intptr_t>(whole);
  };
  static constexpr TaskType kNoType{};
  const TaskRecord task(kNoType, 0);
  const auto in_task = [&](const auto& part) { return offset(&task, &part); };
  std::snprintf(
      sinew_layout.data(), sinew_layout.size(),
      "directory=%td current=%td thread=%td roster=%td levels=%td in_roster=%td in_queue=%td "
      "registers=%td priority=%td waiting=%td winner=%td type=%td id=%td named=%td "
      "parts=%zu snapshot_size=%zu record_size=%zu function=%d",
      offset(this, &entry_), offset(this, &current_), offset(this, &driver_),
      offset(this, &roster_.head()), offset(this, queue_.levels()),
      in_task(static_cast<const Link<InRoster>&>(task)),
      in_task(static_cast<const Link<InRunQueue>&>(task)), in_task(task.context.registers),
      in_task(task.priority), in_task(task.waiting), in_task(task.winner), in_task(task.type),
      in_task(task.id), in_task(task.named), offsetof(TaskType, signature.parts),
      offsetof(TaskType, signature.snapshot_size), offsetof(TaskType, record_size),
      static_cast<int>(ValueKind::function));
}

Directory::Directory() : lock_(mutex) {}

void Directory::add(Entry& entry) noexcept {
  if (sinew_layout.front() == '\0') entry.processor->describe_layout();
  entry.link_before(sinew_processors);
}

Directory::Entry* Directory::after(Entry* entry) noexcept {
  Link<InDirectory>* link = entry != nullptr ? entry : &sinew_processors;
  while ((link = link->next) != &sinew_processors) {
    auto* const next = static_cast<Entry*>(link);
    if (!next->processor->core().is_from_parent_process()) return next;
  }
  return nullptr;
}

}  // namespace sinew::detail

#include "runtime/scheduler/processor_registry.hpp"

#include <pthread.h>

#include <sinew/coro/lasting.hpp>

#include "platform/blocking_mutex.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {

extern "C" {
/// The head of the list. gdb/sinew-gdb.py starts from it, so it has a plain name.
[[gnu::used]] constinit Link<InProcessorRegistry> sinew_processors{&sinew_processors,
                                                                   &sinew_processors};
}

namespace {

constinit BlockingMutex mutex;

/// The child has neither the thread that held the mutex, perhaps for a whole dump, nor any that was
/// giving a task to a hosted processor.
[[gnu::constructor(coro::kLoadFirst)]] void prepare_registry_for_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    std::construct_at(&mutex);
    for (auto* link = sinew_processors.next; link != &sinew_processors; link = link->next) {
      static_cast<ProcessorRegistry::Entry*>(link)->processor->senders = 0;
    }
  });
}

}  // namespace

ProcessorRegistry::ProcessorRegistry() : lock_(mutex) {}

void ProcessorRegistry::add(Entry& entry) noexcept { entry.link_before(sinew_processors); }

ProcessorRegistry::Entry* ProcessorRegistry::after(Entry* entry) noexcept {
  Link<InProcessorRegistry>* link = entry != nullptr ? entry : &sinew_processors;
  while ((link = link->next) != &sinew_processors) {
    auto* const next = static_cast<Entry*>(link);
    if (!next->processor->scheduler.is_from_parent_process()) return next;
  }
  return nullptr;
}

}  // namespace sinew::detail

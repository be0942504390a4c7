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

/// The thread that held the mutex, perhaps for a whole dump, does not exist in the child.
[[gnu::constructor(coro::kLoadFirst)]] void prepare_registry_for_forks() {
  pthread_atfork(nullptr, nullptr, [] { std::construct_at(&mutex); });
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

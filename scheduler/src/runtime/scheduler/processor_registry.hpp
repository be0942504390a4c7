// Every processor of the process, for dumps, listeners and debuggers.
#pragma once

#include <mutex>
#include <sinew/detail/list.hpp>
#include "platform/blocking_mutex.hpp"

namespace sinew::detail {

class Processor;
struct InProcessorRegistry;

/// An object of this type holds the registry's mutex. Meanwhile no processor and no scheduler can
/// be destroyed.
class [[nodiscard]] ProcessorRegistry {
 public:
  ProcessorRegistry();

  struct Entry : Link<InProcessorRegistry> {
    Processor* processor;
  };

  void add(Entry& entry) noexcept;
  void remove(Entry& entry) noexcept { entry.unlink(); }

  /// Calls `visit(processor)` on each, but for those whose threads a fork left behind.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Entry* each = after(nullptr); each != nullptr; each = after(each)) visit(*each->processor);
  }

 private:
  [[nodiscard]] static Entry* after(Entry* entry) noexcept;

  std::unique_lock<BlockingMutex> lock_;
};

}  // namespace sinew::detail

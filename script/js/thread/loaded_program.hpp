// What the threads of one run of a JavaScript program have in common.
#pragma once

#include <map>
#include <memory>
#include <random>
#include <set>
#include <sinew/js/javascript.hpp>
#include <typeindex>

#include "api/memory_quota.hpp"
#include "js/engine/preemption.hpp"
#include "js/source/thread_code.hpp"
#include "js/thread/trace.hpp"

namespace sinew::js {

/// A measure of how long code has run that does not depend on the machine.
struct Steps {
  std::uint64_t calls = 0;  // of the host
  std::uint64_t interrupts = 0;
};

/// The threads share a processor too, so this needs no lock. The main thread makes it.
class Shared {
 public:
  /// `file` is null for direct commands.
  Shared(std::shared_ptr<const Source> file, Options settings);

  /// Milliseconds by the run's clock.
  [[nodiscard]] double time() const noexcept;

  /// Is made from `marked` when first asked for.
  [[nodiscard]] const ThreadCode& thread_code(Engine& engine);

  /// For what a binding keeps for the length of the program: the one T, made when first asked for.
  template <class T, class... Arguments>
  T& state(Arguments&&... arguments) {
    std::shared_ptr<void>& slot = states_[typeid(T)];
    if (!slot) slot = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return *static_cast<T*>(slot.get());
  }

  const std::shared_ptr<const Source> source;
  const Options options;
  const bool virtual_time;
  const std::shared_ptr<Allowance> memory;
  std::mt19937_64 random;
  std::uint64_t printed = 0;  // bytes
  /// The file and those that it has included, to quote in errors.
  Sources sources;
  MarkedFile marked;
  /// What the main thread has taken for the top level so far.
  Steps top_level_steps;
  /// Why getters have given null. The error that follows from one cannot know.
  std::set<std::string> missing_devices;

 private:
  const Duration calendar_at_start_;
  const TimePoint began_ = now();  // read second, so that time() is never ahead of the calendar
  const Preemption preemption_;
  std::optional<ThreadCode> thread_code_;
  std::map<std::type_index, std::shared_ptr<void>> states_;
};

}  // namespace sinew::js

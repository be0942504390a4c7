// What the threads of one run of a program have in common, whatever its language: its settings,
// its clock, its random numbers, and the state that bindings keep between calls.
#pragma once

#include <map>
#include <random>
#include <set>
#include <sinew/hal/text_file.hpp>
#include <sinew/script/signal.hpp>
#include <typeindex>
#include <unordered_map>

#include "api/memory_quota.hpp"

namespace sinew::api {

using SharedSignal = std::shared_ptr<script::Signal>;

/// The part of a language's public options that bindings need. Apart from `file`, each field means
/// what the option of the same name means in the manual.
struct Settings {
  std::string file;  // the program's path; empty for direct commands
  bool virtual_time;
  bool clock_starts_at_zero;
  std::uint64_t seed;
  std::size_t memory_limit;
  std::uint64_t print_limit;
  hal::Encoding encoding;
  std::shared_ptr<const std::string> data;
};

/// The main thread creates it. A program's threads share one processor, so it needs no lock.
class ProgramState {
 public:
  explicit ProgramState(Settings given);

  /// The time that the program sees, in milliseconds.
  [[nodiscard]] double time() const noexcept;

  /// The program's only T, which is constructed from `arguments` on first use. Bindings keep their
  /// state between calls here.
  template <class T, class... Arguments>
  T& state(Arguments&&... arguments) {
    std::shared_ptr<void>& slot = states_[typeid(T)];
    if (!slot) slot = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return *static_cast<T*>(slot.get());
  }

  /// The signal `name` of an object that outlives the program; every thread gets the same one. It
  /// is created with `source` on first use. `name` must be a string literal.
  const SharedSignal& signal(const void* object, std::string_view name,
                             script::Signal::Source source = {});

  const Settings settings;
  const std::shared_ptr<MemoryQuota> memory;
  std::mt19937_64 random;
  std::uint64_t printed = 0;  // bytes so far, for Settings::print_limit
  /// Why calls such as brick.motor() returned null. The error that the program gets when it uses
  /// the null cannot know the cause, so these lines are added to its report.
  std::set<std::string> missing_devices;

 private:
  const Duration calendar_at_start_;
  const TimePoint began_ = now();  // read second, so that time() is never ahead of the calendar
  // Not ordered: on 32-bit ARM, libstdc++ can order two different types as equivalent.
  std::unordered_map<std::type_index, std::shared_ptr<void>> states_;
};

}  // namespace sinew::api

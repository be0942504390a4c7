// Deep copies of JavaScript values, like the web's structured clones. A copy belongs to no engine,
// so it can carry a message, or a new thread's arguments and globals, to another thread.
#pragma once

#include "js/engine/host_objects.hpp"

namespace sinew::js {

/// A copy keeps shared parts and cycles. Objects lose their prototypes. Host objects and their
/// members are copied as references. A copy counts against the program's memory quota, and making
/// one that does not fit throws std::length_error.
class Copy {
 public:
  /// Throws a TypeError for a value that holds a function, a symbol or the like, and a
  /// RangeError for one whose objects nest more than `depth` deep.
  [[nodiscard]] static Copy of(const Value& value, std::size_t depth);
  /// Builds the value in the engine of `hosts`.
  [[nodiscard]] Value restore(HostObjects& hosts) const;

  /// Copies the program's global variables, and the named values in `more`. It leaves out whatever
  /// cannot be copied, and objects' getters.
  [[nodiscard]] static Copy of_globals(Engine& engine,
                                       std::span<const std::pair<std::string, Value>> more);
  void restore_globals(HostObjects& hosts) const;

 private:
  class Writer;
  class Reader;
  struct Contents;

  explicit Copy(std::shared_ptr<const Contents> contents) noexcept
      : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

}  // namespace sinew::js

// Deep copies of JavaScript values, which belong to no engine.
#pragma once

#include "js/engine/host_objects.hpp"

namespace sinew::js {

/// Keeps shared parts and cycles. Objects lose their prototypes. Host objects and their
/// members are copied as references. A copy counts against the program's allowance, and making one
/// that does not fit throws std::length_error.
class Copy {
 public:
  /// Throws a TypeError for a value that holds a function, a symbol or the like, and a
  /// RangeError for one whose objects nest more than `depth` deep.
  [[nodiscard]] static Copy of(const Value& value, std::size_t depth);
  [[nodiscard]] Value restore(Hosts& hosts) const;

  /// What the program has put in global variables, and `more`, less whatever cannot be copied and
  /// the getters of its objects.
  [[nodiscard]] static Copy of_globals(Engine& engine,
                                       std::span<const std::pair<std::string, Value>> more);
  void restore_globals(Hosts& hosts) const;

 private:
  class Writer;
  class Reader;
  struct Contents;

  explicit Copy(std::shared_ptr<const Contents> contents) noexcept
      : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

}  // namespace sinew::js

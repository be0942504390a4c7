// Giving objects the data of their copies from another thread.
#pragma once

#include "js/engine/engine.hpp"

namespace sinew::js {

/// A copy has no functions and no prototype. So where a thread has made an object of its own, the
/// copy's data is put into that one, which keeps its methods and its identity.
class Merger {
 public:
  /// Make it before the program can reuse the names of built-in objects.
  explicit Merger(Engine& engine);

  /// Does so for each property of `copy`.
  void merge(const Value& object, const Value& copy) const;

 private:
  Value object_;
  Value map_;
};

}  // namespace sinew::js

// Merges data that was copied from another thread into this thread's own objects.
#pragma once

#include "js/engine/engine.hpp"

namespace sinew::js {

/// A copy has no functions and no prototypes. So where a definition pass has made an object of its
/// own, the copy's data is put into that object, which keeps its methods and its identity.
class Merger {
 public:
  /// Create it before the program runs, since the program may reuse the names `Object` and `Map`.
  explicit Merger(Engine& engine);

  /// Merges each property of `copy` into the same property of `object`.
  void merge(const Value& object, const Value& copy) const;

 private:
  Value object_;
  Value map_;
};

}  // namespace sinew::js

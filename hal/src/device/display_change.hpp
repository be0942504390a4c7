// What a Display tells a derived class that follows its drawing, as the simulator's does.
#pragma once

#include <cstdint>

#include "graphics/screen.hpp"

namespace sinew::hal {

/// Valid only during the call that receives it.
struct DisplayChange {
  enum class Kind : std::uint8_t { label, shape, background, smile, frown, cleared, other };

  Kind kind;
  /// All that has been drawn. The shape of a Kind::shape is its last.
  const Screen& draft;
  /// What is on the screen, which may lag behind the draft until a redraw.
  const Screen& showing;
  /// Null unless it is a Kind::label.
  const Label* label;
};

}  // namespace sinew::hal

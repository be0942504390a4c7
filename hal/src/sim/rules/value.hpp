// The values of grading rules. Studio holds them in Qt 5's QVariant, whose conversions and
// comparisons decide verdicts, and so are followed here.
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <sinew/hal/world.hpp>
#include <variant>

#include "graphics/screen.hpp"

namespace sinew::hal::sim {

/// A point and a rectangle on the display.
struct Pixel {
  int x = 0;
  int y = 0;
  bool operator==(const Pixel&) const = default;
};
struct PixelRect {
  Pixel corner{};
  int width = 0;
  int height = 0;
  bool operator==(const PixelRect&) const = default;
};

struct Value;
struct Object;
/// A list that a variable holds does not change afterwards.
using List = std::shared_ptr<const std::vector<Value>>;

/// By default *unset*, as a variable is before its first <setter>.
struct Value : std::variant<std::monostate, bool, int, double, std::string, Color, Pixel, PixelRect,
                            Label, Shape, List, const Object*> {
  using variant::variant;

  template <class T>
  [[nodiscard]] const T* as() const noexcept {
    return std::get_if<T>(this);
  }
  [[nodiscard]] bool is_set() const noexcept { return as<std::monostate>() == nullptr; }
};

/// A part of the robot or of the world, as rules see it.
struct Object {
  struct Property {
    std::function<Value()> get;
    /// Empty if rules cannot change it.
    std::function<void(const Value&)> set{};
  };

  /// The name of Studio's class, which <typeOf> gives.
  std::string type;
  std::map<std::string, Property, std::less<>> properties{};
  /// For <inside>: its point, and the corners of its outline. Empty if it has no place.
  std::function<Point()> point{};
  std::function<std::vector<Point>()> outline{};
  /// Null unless it is a region.
  const Region* region = nullptr;
};

/// Keeps the low 32 bits, as Studio's arithmetic does.
inline int wrapped(std::int64_t number) noexcept { return static_cast<int>(number); }

// These give zero, false or empty text for what cannot be converted. to_int() rounds.
[[nodiscard]] int to_int(const Value& value);
[[nodiscard]] double to_double(const Value& value);
[[nodiscard]] bool to_bool(const Value& value);
[[nodiscard]] std::string to_text(const Value& value);

/// A number as a person writes it, with any white space around it and perhaps a plus sign.
[[nodiscard]] std::optional<int> parse_int(std::string_view text);
[[nodiscard]] std::optional<double> parse_double(std::string_view text);

/// Numbers compare as numbers. Otherwise `right` is converted to the type of `left`.
[[nodiscard]] bool are_equal(const Value& left, const Value& right);
[[nodiscard]] std::strong_ordering compare(const Value& left, const Value& right);

/// Nothing if the value has no such property.
[[nodiscard]] std::optional<Value> property_of(const Value& value, std::string_view name);
/// Around the items of a list, or around one item.
[[nodiscard]] PixelRect bounding_rect(const Value& items);

}  // namespace sinew::hal::sim

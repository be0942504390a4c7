// The properties of lists, points, rectangles and the things on the display, under Studio's names.
#include <limits>
#include <sinew/hal/text.hpp>

#include "sim/rules/value.hpp"

namespace sinew::hal::sim {
namespace {

using Found = std::optional<Value>;

Found choose(std::string_view name, std::initializer_list<std::pair<std::string_view, Value>> all) {
  for (const auto& [own_name, value] : all) {
    if (own_name == name) return value;
  }
  return std::nullopt;
}

/// Holds both pixels.
PixelRect rect_between(Pixel first, Pixel second) {
  const auto span = [](std::int64_t a, std::int64_t b) { return wrapped(std::abs(a - b) + 1); };
  return {{std::min(first.x, second.x), std::min(first.y, second.y)},
          span(first.x, second.x),
          span(first.y, second.y)};
}

Found look_up(Pixel pixel, std::string_view name) {
  return choose(name, {{"x", pixel.x}, {"y", pixel.y}});
}

Found look_up(const PixelRect& rect, std::string_view name) {
  if (Found found = look_up(rect.corner, name)) return found;
  return choose(name, {{"width", rect.width}, {"height", rect.height}});
}

Found look_up(const Label& label, std::string_view name) {
  if (name == "text") return label.text;
  return choose(name, {{"x", label.x},
                       {"y", label.y},
                       {"pos", Pixel{label.x, label.y}},
                       {"fontSize", label.size},
                       {"color", label.color}});
}

Found look_up(const Shape& shape, std::string_view name) {
  if (name == "color") return shape.color;
  if (name == "thickness") return shape.pen_width;
  const auto [x, y, a, b, start, span] = shape.numbers;
  const PixelRect box{{x, y}, a, b};
  switch (shape.kind) {
    case Shape::Kind::point:
      return name == "pos" ? box.corner : look_up(box.corner, name);
    case Shape::Kind::line:
      return choose(name, {{"begin", box.corner},
                           {"end", Pixel{a, b}},
                           {"boundingRect", rect_between(box.corner, {a, b})}});
    case Shape::Kind::rectangle:
      return choose(name, {{"shape", box}, {"boundingRect", box}, {"filled", shape.filled}});
    case Shape::Kind::ellipse: {
      const PixelRect around{{wrapped(std::int64_t{x} - a), wrapped(std::int64_t{y} - b)},
                             wrapped(std::int64_t{a} * 2),
                             wrapped(std::int64_t{b} * 2)};
      return choose(name, {{"center", box.corner},
                           {"w", a},
                           {"h", b},
                           {"boundingRect", around},
                           {"filled", shape.filled}});
    }
    case Shape::Kind::arc: {
      const auto middle = [](std::int64_t at, int size) {
        return wrapped((2 * at + size - 1) / 2);
      };
      return choose(name, {{"ellipseCenter", Pixel{middle(x, a), middle(y, b)}},
                           {"ellipseRect", box},
                           {"boundingRect", box},
                           {"startAngle", start},
                           {"spanAngle", span}});
    }
  }
  return std::nullopt;
}

Found look_up(const List& list, std::string_view name) {
  if (name == "size") return static_cast<int>(list->size());
  if (name == "isEmpty") return list->empty();
  const std::size_t index = name == "first"  ? 0
                            : name == "last" ? list->size() - 1
                                             : parse_number<std::size_t>(name).value_or(SIZE_MAX);
  return index < list->size() ? Found((*list)[index]) : std::nullopt;
}

Found look_up(const Object* object, std::string_view name) {
  const auto found = object->properties.find(name);
  return found != object->properties.end() ? Found(found->second.get()) : std::nullopt;
}

Found look_up(const auto& /*scalar*/, std::string_view /*name*/) { return std::nullopt; }

}  // namespace

std::optional<Value> property_of(const Value& value, std::string_view name) {
  return std::visit([name](const auto& own) { return look_up(own, name); },
                    static_cast<const Value::variant&>(value));
}

PixelRect bounding_rect(const Value& items) {
  using Limits = std::numeric_limits<int>;
  Pixel low{Limits::max(), Limits::max()};
  Pixel high{Limits::min(), Limits::min()};
  bool is_empty = true;
  const auto add = [&](const Value& item) {
    const Value box = property_of(item, "boundingRect").value_or(Value());
    PixelRect rect{.width = 1, .height = 1};
    if (const auto* const own = box.as<PixelRect>()) {
      rect = *own;
    } else if (const Found x = property_of(item, "x"), y = property_of(item, "y"); x && y) {
      rect.corner = {to_int(*x), to_int(*y)};
    } else {
      return;
    }
    is_empty = false;
    low = {std::min(low.x, rect.corner.x), std::min(low.y, rect.corner.y)};
    high = {std::max(high.x, wrapped(std::int64_t{rect.corner.x} + rect.width - 1)),
            std::max(high.y, wrapped(std::int64_t{rect.corner.y} + rect.height - 1))};
  };
  if (const auto* const list = items.as<List>()) {
    std::ranges::for_each(**list, add);
  } else {
    add(items);
  }
  return is_empty ? PixelRect() : rect_between(low, high);
}

}  // namespace sinew::hal::sim

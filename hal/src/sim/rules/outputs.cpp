// Follows the display, the LED and the marker, and offers them to rules as objects.
#include "sim/rules/outputs.hpp"

namespace sinew::hal::sim {
namespace {

// Beyond these, further things are not listed until the display is cleared. There is room for each
// pixel of the screen, and the lists then take 30 MB at most.
constexpr std::size_t kMostListed = 100'000;
constexpr std::size_t kMostListedLabels = 10'000;

/// In the order of Shape::Kind and Led::Light.
constexpr std::array kShapeLists{"pixels", "segments", "rectangles", "ellipses", "arcs"};
constexpr std::array<Color, 4> kLightColors{
    {{160, 160, 164}, {255, 0, 0}, {0, 128, 0}, {255, 165, 0}}};

}  // namespace

std::vector<Value>& Outputs::Items::change() {
  if (values_.use_count() > 1) values_ = std::make_shared<std::vector<Value>>(*values_);
  return *values_;
}

Object Outputs::display() {
  Object object{"trik::robotModel::twoD::parts::Display",
                {{"objects", locked([this] { return drawing_.all.list(); })},
                 {"labels", locked([this] { return drawing_.labels.list(); })},
                 {"smiles", locked([this] { return drawing_.smiles; })},
                 {"sadSmiles", locked([this] { return drawing_.frowns; })},
                 {"background", locked([this] { return to_text(background_); })}}};
  object.properties["background"].set = color_setter(background_);
  for (std::size_t i = 0; i < kShapeLists.size(); ++i) {
    object.properties[kShapeLists[i]] = locked([this, i] { return drawing_.shapes[i].list(); });
  }
  return object;
}

Object Outputs::led() {
  return {"trik::robotModel::twoD::parts::TwoDLed",
          {{"color", {locked([this] { return led_; }).get, color_setter(led_)}}}};
}

// Studio's strokes have no property that a rule could read.
Object Outputs::trace() {
  const Object::Property stroke{[] { return Value(); }};
  return {"utils::ObjectsSetBase",
          {{"size", {[this] { return strokes_; }}},
           {"isEmpty", {[this] { return strokes_ == 0; }}},
           {"first", stroke},
           {"last", stroke}}};
}

// A stroke lasts until the marker draws in another colour.
void Outputs::stepped() {
  const Point place = model_.chassis.place().origin;
  const std::optional<Color> ink = model_.trail.ink();
  const bool has_moved = squared(place - std::exchange(place_, place)) > 0;
  if (!has_moved || !ink || ink == last_ink_) return;
  last_ink_ = ink;
  ++strokes_;
}

void Outputs::display_changed(const DisplayChange& change) {
  using Kind = DisplayChange::Kind;
  const std::lock_guard lock(mutex_);
  if (change.kind == Kind::label) {
    add_label(*change.label);
  } else if (change.kind == Kind::shape && drawing_.all.list()->size() < kMostListed) {
    const Shape& shape = change.draft.shapes.back();
    drawing_.all.change().emplace_back(shape);
    drawing_.shapes.at(static_cast<std::size_t>(shape.kind)).change().emplace_back(shape);
  } else if (change.kind == Kind::smile || change.kind == Kind::frown) {
    drawing_.smiles = change.kind == Kind::smile;
    drawing_.frowns = change.kind == Kind::frown;
  } else if (change.kind == Kind::background) {
    background_ = change.draft.background;
  } else if (change.kind == Kind::cleared) {
    drawing_ = {};
  }
}

void Outputs::led_changed(Led::Light light) {
  const std::lock_guard lock(mutex_);
  led_ = kLightColors.at(static_cast<std::size_t>(light));
}

void Outputs::add_label(const Label& label) {
  std::vector<Value>& all = drawing_.all.change();
  std::vector<Value>& labels = drawing_.labels.change();
  const std::pair place(label.x, label.y);
  if (const auto old = drawing_.label_indexes.find(place); old != drawing_.label_indexes.end()) {
    all[old->second.first] = labels[old->second.second] = label;
  } else if (labels.size() < kMostListedLabels) {
    drawing_.label_indexes[place] = {all.size(), labels.size()};
    all.emplace_back(label);
    labels.emplace_back(label);
  }
}

Object::Property Outputs::locked(std::function<Value()> get) {
  return {[this, get = std::move(get)] {
    const std::lock_guard lock(mutex_);
    return get();
  }};
}

std::function<void(const Value&)> Outputs::color_setter(Color& color) {
  return [this, &color](const Value& value) {
    const std::lock_guard lock(mutex_);
    color = parse_color(to_text(value)).value_or(color);
  };
}

}  // namespace sinew::hal::sim

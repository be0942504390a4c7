// The mutex guards both screens. `draft` takes the drawing calls, and a redraw copies it to
// `shown`, at a cost that depends only on the labels and on the shapes that are new. A simulated
// program may redraw millions of times, so pixels are made only for frame(). While the display is
// live, the draft itself is what it shows.
#include <algorithm>
#include <mutex>
#include <sinew/cancel.hpp>
#include <sinew/hal/display.hpp>
#include <sinew/task_listener.hpp>

#include "device/display_change.hpp"

namespace sinew::hal {
namespace {

/// Shapes beyond this many become pixels. That bounds memory, and the time that a frame takes.
constexpr std::size_t kMostShapes = 1024;
/// No wider pen or taller font can look different on so small a screen.
constexpr int kLargestSize = 1000;

using Change = DisplayChange::Kind;

bool holds(const std::vector<Label>& labels, const Label& label, std::size_t likely_at) {
  return (likely_at < labels.size() && labels[likely_at] == label) ||
         std::ranges::any_of(labels, [&](const Label& other) {
           return other.x == label.x && other.y == label.y && other == label;
         });
}

}  // namespace

struct Display::State {
  explicit State(Display& owner) : display(owner) {}

  Display& display;
  std::mutex mutex;
  Screen draft;
  Screen shown;
  /// How many shapes at the start of the two are the same.
  std::size_t shapes_in_common = 0;
  Color pen_color = kBlack;
  int pen_width = 1;
  bool visible = false;
  bool live = false;

  [[nodiscard]] const Screen& showing() const { return live ? draft : shown; }

  /// To be called after each change to the draft.
  void changed(Change kind = Change::other, const Label* label = nullptr) {
    if (live) display.present_soon();
    report(kind, label);
  }
  void report(Change kind, const Label* label = nullptr) {
    display.changed({kind, draft, showing(), label});
  }

  void add(Shape shape) {
    const std::lock_guard lock(mutex);
    if (draft.shapes.size() == kMostShapes) {
      draft.flatten();
      shapes_in_common = 0;
    }
    shape.color = pen_color;
    shape.pen_width = pen_width;
    draft.shapes.push_back(shape);
    changed(Change::shape);
  }

  void set_image(std::shared_ptr<const Image> image, Change kind = Change::other) {
    const std::lock_guard lock(mutex);
    draft.image = std::move(image);
    report(kind);
  }

  void show_draft() {
    shown.background = draft.background;
    shown.image = draft.image;
    shown.layer = draft.layer;
    shown.labels = draft.labels;
    shown.shapes.resize(shapes_in_common);
    shown.shapes.insert(shown.shapes.end(),
                        draft.shapes.begin() + static_cast<std::ptrdiff_t>(shapes_in_common),
                        draft.shapes.end());
    shapes_in_common = draft.shapes.size();
    visible = true;
    report(Change::other);
  }
};

Display::Display(std::string port)
    : Device(std::move(port)), state_(std::make_unique<State>(*this)) {}

Display::~Display() = default;

void Display::set_background(Color color) {
  const std::lock_guard lock(state_->mutex);
  state_->draft.background = color;
  state_->changed(Change::background);
}

void Display::set_pen_color(Color color) {
  const std::lock_guard lock(state_->mutex);
  state_->pen_color = color;
}

void Display::set_pen_width(int width) {
  const std::lock_guard lock(state_->mutex);
  state_->pen_width = std::clamp(width, 1, kLargestSize);
}

void Display::add_label(std::string_view text, int x, int y, int size) {
  const std::lock_guard lock(state_->mutex);
  std::vector<Label>& labels = state_->draft.labels;
  Label label{std::string(text.substr(0, kMostLabelBytes)), x, y,
              size < 1 ? kLabelSize : std::min(size, kLargestSize), state_->pen_color};
  auto place =
      std::ranges::find_if(labels, [&](const Label& old) { return old.x == x && old.y == y; });
  if (place != labels.end()) {
    if (*place == label) return;
    label_added(label);
    *place = std::move(label);
  } else {
    if (!holds(state_->shown.labels, label, labels.size())) label_added(label);
    if (labels.size() == kMostLabels) labels.erase(labels.begin());
    place = labels.insert(labels.end(), std::move(label));
  }
  state_->changed(Change::label, &*place);
}

void Display::remove_labels() {
  const std::lock_guard lock(state_->mutex);
  state_->draft.labels.clear();
  state_->changed();
}

void Display::draw_point(int x, int y) { state_->add({Shape::Kind::point, {x, y}}); }

void Display::draw_line(int x1, int y1, int x2, int y2) {
  state_->add({Shape::Kind::line, {x1, y1, x2, y2}});
}

void Display::draw_rectangle(int x, int y, int width, int height, bool filled) {
  state_->add({Shape::Kind::rectangle, {x, y, width, height}, filled});
}

void Display::draw_ellipse(int x, int y, int radius_x, int radius_y, bool filled) {
  state_->add({Shape::Kind::ellipse, {x, y, radius_x, radius_y}, filled});
}

void Display::draw_arc(int x, int y, int width, int height, int start, int span) {
  state_->add({Shape::Kind::arc, {x, y, width, height, start, span}});
}

void Display::clear() {
  const std::lock_guard lock(state_->mutex);
  state_->draft = {};
  state_->shapes_in_common = 0;
  state_->pen_color = kBlack;
  state_->pen_width = 1;
  state_->changed(Change::cleared);
}

void Display::redraw() {
  const Activity activity("redraw", port());
  throw_if_cancelled();
  {
    const std::lock_guard lock(state_->mutex);
    state_->show_draft();
  }
  present();
}

void Display::show_live() {
  const std::lock_guard lock(state_->mutex);
  if (std::exchange(state_->live, true)) return;
  state_->visible = true;
  state_->changed();
}

void Display::show_image(Image image) {
  if (std::min(image.width, image.height) < 0 ||
      std::max(image.width, image.height) > Image::kLongestSide ||
      std::ssize(image.pixels) != image.width * image.height) {
    throw error("an image of " + std::to_string(image.width) + " by " +
                std::to_string(image.height) + " cannot have " +
                std::to_string(image.pixels.size()) + " pixels");
  }
  state_->set_image(std::make_shared<const Image>(std::move(image)));
  redraw();
}

void Display::show_face(bool happy) {
  static const auto smile = std::make_shared<const Image>(draw_face(true));
  static const auto frown = std::make_shared<const Image>(draw_face(false));
  state_->set_image(happy ? smile : frown, happy ? Change::smile : Change::frown);
  redraw();
}

Image Display::frame() const {
  std::unique_lock lock(state_->mutex);
  const Screen screen = state_->showing();
  lock.unlock();
  return screen.render();
}

std::vector<Label> Display::labels() const {
  const std::lock_guard lock(state_->mutex);
  return state_->showing().labels;
}

std::vector<Label> Display::pending_labels() const {
  const std::lock_guard lock(state_->mutex);
  std::vector<Label> pending;
  const std::vector<Label>& labels = state_->draft.labels;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (!holds(state_->showing().labels, labels[i], i)) pending.push_back(labels[i]);
  }
  return pending;
}

bool Display::visible() const {
  const std::lock_guard lock(state_->mutex);
  return state_->visible;
}

void Display::stop() noexcept {
  {
    const std::lock_guard lock(state_->mutex);
    if (std::exchange(state_->live, false)) state_->show_draft();
    if (!std::exchange(state_->visible, false)) return;
  }
  conceal();
}

void Display::restore() noexcept {
  clear();
  const std::lock_guard lock(state_->mutex);
  state_->shown = {};
}

}  // namespace sinew::hal

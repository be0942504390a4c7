// What a program has drawn and lit, as Studio keeps it for its rules. That differs from the screen:
// a drawing counts without a redraw, removeLabels() removes nothing, and clear() leaves the
// background.
#pragma once

#include <mutex>

#include "sim/model.hpp"
#include "sim/rules/value.hpp"

namespace sinew::hal::sim {

class Outputs final : public RunObserver {
 public:
  explicit Outputs(const Model& model) : model_(model) {}

  // These must outlive the objects, whose properties need the model locked.
  [[nodiscard]] Object display();
  [[nodiscard]] Object led();
  /// The marker's ink, as a list of strokes.
  [[nodiscard]] Object trace();

  void stepped() override;
  void display_changed(const DisplayChange& change) override;
  void led_changed(Led::Light light) override;

 private:
  /// A list that is copied before a change if a rule's variable holds it too.
  class Items {
   public:
    std::vector<Value>& change();
    [[nodiscard]] List list() const { return values_; }

   private:
    std::shared_ptr<std::vector<Value>> values_ = std::make_shared<std::vector<Value>>();
  };

  struct Drawing {
    Items all;
    Items labels;
    /// In the order of Shape::Kind.
    std::array<Items, 5> shapes;
    /// Where the label at each place is in `all` and in `labels`.
    std::map<std::pair<int, int>, std::pair<std::size_t, std::size_t>> label_indexes;
    bool smiles = false;
    bool frowns = false;
  };

  void add_label(const Label& label);
  [[nodiscard]] Object::Property locked(std::function<Value()> get);
  [[nodiscard]] std::function<void(const Value&)> color_setter(Color& color);

  const Model& model_;
  // Under the model's lock.
  Point place_ = model_.world.start.position;
  std::optional<Color> last_ink_;
  int strokes_ = 0;

  std::mutex mutex_;  // guards the rest, and is locked last
  Drawing drawing_;
  Color background_{160, 160, 164};
  Color led_{255, 0, 0};
};

}  // namespace sinew::hal::sim

// Records the robot for a replay: its path with its sensors' rays, its display and its LED.
#pragma once

#include "sim/model.hpp"
#include "sim/replay/budgets.hpp"
#include "sim/replay/tracks.hpp"

namespace sinew::hal::sim {

class Recorder final : public RunObserver {
 public:
  /// With the model locked.
  explicit Recorder(const Model& model);

  void stepped() override;
  void display_changed(const DisplayChange& change) override;
  void led_changed(Led::Light light) override;

  /// Members of a JSON object, each with a comma after it. Call it with the model locked.
  [[nodiscard]] std::string json_members();

 private:
  struct RangeBeam {
    Pose mount;
    Beam beam;
    std::size_t hint = 0;
  };

  void add_pose();
  // These two need `mutex_`.
  void add_labels();
  void add_screen();

  const Model& model_;
  // Under the model's lock.
  std::vector<RangeBeam> beams_;
  Track poses_{budget::kPoses, std::chrono::milliseconds(20)};
  Duration posed_at_{};

  std::mutex mutex_;  // guards the rest, and is locked last
  /// The display as it is, and since when. It is recorded only once a track's period is over, as a
  /// program may change it thousands of times in one.
  Screen screen_;
  std::vector<Label> labels_;
  Duration labels_changed_at_{};
  bool has_new_labels_ = false;
  bool has_new_screen_ = false;
  Duration screen_changed_at_{};
  /// Labels are text, and so can be kept far more often than what lies under them.
  Track label_track_{budget::kLabels, std::chrono::milliseconds(20)};
  /// A screen takes milliseconds to draw, however few bytes it has. The surcharge limits their
  /// number, and so that time, to 300 at once.
  Track screen_track_{budget::kScreens, std::chrono::milliseconds(50), 2500};
  Track lights_{budget::kLights, std::chrono::milliseconds(20)};
};

}  // namespace sinew::hal::sim

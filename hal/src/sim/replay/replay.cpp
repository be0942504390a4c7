// Puts a recorded run into the player's page, as one JSON object. All text reaches the page through
// json_text(), and the player shows it only as text.
#include <sinew/hal/text.hpp>

#include "sim/ground.hpp"
#include "sim/json_text.hpp"
#include "sim/picture.hpp"
#include "sim/replay/recorder.hpp"
#include "sim/replay/thread_recorder.hpp"
#include "text/base64.hpp"

namespace sinew::hal {
namespace sim {
namespace {

/// The build makes this from the files in player/.
constexpr std::string_view kPlayer =
#include <replay_player.inc>
    ;
constexpr std::string_view kPlaceOfRun = "{/*run*/}";

constexpr std::size_t kLongestCaption = 2000;
constexpr std::size_t kLongestEvent = 400;

/// Where the ground lies, and its picture at the best resolution that fits the budget.
std::string ground_json(const World& world, const Floor& floor) {
  // The map is shown about this many pixels wide, and drawn twice as fine for dense screens.
  constexpr double kShownSide = 700;
  const Bounds box = ground_bounds(world, floor).grown(2);
  const Point size = box.size();
  const double longest = std::max(size.x, size.y);
  std::string picture;
  for (double side = 2 * kShownSide; picture.empty() || picture.size() > budget::kGround;
       side *= 0.7) {
    const auto pixels = [&](double length) {
      return static_cast<int>(length * side / longest) + 1;
    };
    Image image = blank_image(pixels(size.x), pixels(size.y));
    {
      const Canvas canvas(image);
      cairo_scale(canvas, image.width / size.x, image.height / size.y);
      cairo_translate(canvas, -box.low.x, -box.low.y);
      draw_ground(canvas, world, floor, box, longest / kShownSide);
    }
    picture = '"' + to_base64(encode_png(std::move(image))) + '"';
  }
  Row row;
  row.number(10 * box.low.x).number(10 * box.low.y).number(10 * size.x).number(10 * size.y);
  return row.number(world.backdrop_color.value_or(world.floor_color).rgb()).raw(picture).json();
}

std::string body_json(const World& world) {
  const Drive drive(world.body_size);
  Row row;
  for (const double length : {world.body_size.x, world.body_size.y, drive.wheel_radius, drive.track,
                              drive.axle_behind_centre}) {
    row.number(10 * length);
  }
  return row.json();
}

Row note_row(Duration time, std::string_view kind, const RuleNote& note, std::size_t longest) {
  Row row(time);
  row.text(kind, longest).text(note.text, longest).text(note.rule, longest).number(note.line);
  return row;
}

/// What the rules have done, the collisions, the sounds and the warnings, in order of time.
std::string events_json(const Report& report) {
  std::multimap<Duration, std::string> rows;
  const auto add = [&](Duration time, std::string_view kind, const RuleNote& note) {
    rows.emplace(time, note_row(time, kind, note, kLongestEvent).json());
  };
  for (const auto& [time, pose] : report.collisions.entries) add(time, "collision", {});
  for (const auto& [time, sound] : report.sounds.entries) {
    const bool is_tone = sound.kind == Sound::Kind::tone;
    add(time, "sound", {.text = is_tone ? std::to_string(sound.hertz) + " Hz" : sound.text});
  }
  for (const std::string& warning : report.warnings) add(report.time, "warning", {.text = warning});
  if (report.verdict) {
    for (const History<RuleNote>* history : {&report.verdict->firings, &report.verdict->notes}) {
      for (const auto& [time, note] : history->entries) add(time, name_of(note.kind), note);
    }
  }
  Log log(budget::kEvents);
  for (auto& [time, row] : rows) log.add(std::move(row));
  return log.json();
}

std::string verdict_json(const std::optional<Verdict>& verdict) {
  if (!verdict) return "null";
  return note_row(verdict->time, name_of(verdict->cause.kind), verdict->cause, kLongestCaption)
      .raw(std::to_string(verdict->points))
      .json();
}

}  // namespace
}  // namespace sim

Replay::Replay(Simulator& simulator) : simulator_(simulator) {
  sim::Model& model = *simulator.model_;
  const auto lock = model.lock_and_advance();
  threads_ = std::make_unique<sim::ThreadRecorder>(model.start());
  recorder_ = std::make_shared<sim::Recorder>(model);
  model.observers.push_back(recorder_);
}

Replay::~Replay() = default;

Timeline& Replay::timeline() noexcept { return *threads_; }

std::string Replay::html(std::string_view title, std::string_view error) const {
  const Report report = simulator_.report();
  sim::Model& model = *simulator_.model_;
  std::string run = '{' + threads_->json_members();
  {
    const auto lock = model.lock_and_advance();
    run += recorder_->json_members();
  }
  run += R"("title":)" + sim::json_text(shortened(title, sim::kLongestCaption)) + R"(,"error":)" +
         sim::json_text(shortened(error, sim::kLongestCaption)) + R"(,"verdict":)" +
         sim::verdict_json(report.verdict) + R"(,"events":)" + sim::events_json(report) +
         R"(,"body":)" + sim::body_json(model.world) + R"(,"ground":)" +
         sim::ground_json(model.world, model.floor) + '}';
  std::string page(sim::kPlayer);
  return page.replace(page.find(sim::kPlaceOfRun), sim::kPlaceOfRun.size(), run);
}

}  // namespace sinew::hal

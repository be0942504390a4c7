// Writes a Report as JSON.
#include <cmath>
#include <nlohmann/json.hpp>
#include <sinew/hal/report.hpp>

#include "sim/json_text.hpp"

namespace sinew::hal {
namespace {

using Json = nlohmann::ordered_json;

/// In the order of Led::Light and Sound::Kind.
constexpr std::array kLights{"off", "red", "green", "orange"};
constexpr std::array kSounds{"tone", "file", "speech"};

/// Further digits would differ between machines. Adding zero takes the sign off a zero.
double rounded(double value) { return std::round(value * 1e4) / 1e4 + 0.0; }

double seconds(Duration time) { return rounded(std::chrono::duration<double>(time).count()); }

Json describe(const Pose& pose) {
  return {{"x", rounded(pose.position.x)},
          {"y", rounded(pose.position.y)},
          {"heading", rounded(pose.heading)}};
}

Json describe(const Label& label) { return {{"text", label.text}, {"x", label.x}, {"y", label.y}}; }

Json describe(const Mail& mail) { return {{"hull", mail.hull}, {"text", mail.text}}; }

Json describe(const Sound& sound) {
  const char* const kind = kSounds.at(static_cast<std::size_t>(sound.kind));
  if (sound.kind != Sound::Kind::tone) return {{"kind", kind}, {"text", sound.text}};
  return {{"kind", kind}, {"hertz", sound.hertz}, {"length", seconds(sound.length)}};
}

Json describe(const RuleNote& note) {
  return {
      {"kind", name_of(note.kind)}, {"text", note.text}, {"rule", note.rule}, {"line", note.line}};
}

Json describe(const RegionVisit& visit) {
  return {{"id", visit.id},
          {"text", visit.text},
          {"first_entered", seconds(visit.first_entered)},
          {"entries", visit.entries},
          {"inside", visit.inside}};
}

template <class T>
Json describe(const std::vector<T>& things) {
  Json list = Json::array();
  for (const T& thing : things) list.push_back(describe(thing));
  return list;
}

template <class T>
void add_history(Json& json, const char* name, const History<T>& history) {
  Json list = Json::array();
  for (const auto& entry : history.entries) {
    list.push_back({{"time", seconds(entry.time)}});
    list.back().update(describe(entry.what));
  }
  json[name] = std::move(list);
  json["totals"][name] = history.count;
}

}  // namespace

std::string_view name_of(RuleNote::Kind kind) {
  constexpr std::array kNames{"fired", "message", "log", "error", "success", "failure"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string sim::json_text(std::string_view text) {
  std::string json;
  for (const char& byte : Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)) {
    json += byte == '<' ? std::string_view("\\u003c") : std::string_view(&byte, 1);
  }
  return json;
}

std::string to_json(const Report& report) {
  Json json{{"time", seconds(report.time)},
            {"pose", describe(report.pose)},
            {"distance", rounded(report.distance)},
            {"totals", Json::object()},
            {"regions", describe(report.regions)},
            {"display", describe(report.display)},
            {"led", kLights.at(static_cast<std::size_t>(report.led))},
            {"awaited_input", report.awaited_input},
            {"warnings", report.warnings},
            {"unmodelled", report.unmodelled}};
  add_history(json, "collisions", report.collisions);
  add_history(json, "labels", report.labels);
  add_history(json, "sounds", report.sounds);
  add_history(json, "sent_mail", report.sent_mail);
  if (const std::optional<Verdict>& verdict = report.verdict) {
    json["verdict"] = {{"passed", verdict->passed},      {"points", verdict->points},
                       {"time", seconds(verdict->time)}, {"reason", verdict->cause.text},
                       {"rule", verdict->cause.rule},    {"line", verdict->cause.line}};
    add_history(json, "rule_notes", verdict->notes);
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace sinew::hal

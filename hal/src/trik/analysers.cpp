// The line, object, colour and sound sensors. Each is a daemon (see daemon.hpp), and a protocol
// that turns the daemon's lines into readings.
#include <sinew/hal/sensors.hpp>

#include "trik/daemon.hpp"
#include "trik/parsers.hpp"

namespace sinew::hal::trik {
namespace {

constexpr int kLargestToleranceFactor = 100;
/// Hues are in degrees, and saturation and value have smaller ranges.
constexpr int kLargestTolerance = 360;

/// The numbers of a line that starts with `tag`, if there are at least `count` of them.
std::optional<std::vector<int>> report_of(std::string_view line, std::string_view tag,
                                          std::size_t count) {
  std::optional<std::vector<int>> numbers = parse_report(line, tag);
  return numbers && numbers->size() >= count ? numbers : std::nullopt;
}

/// An analyser of the given kind, whose `Protocol` turns lines into readings. The daemon's task
/// calls the protocol, so the protocol is constructed first and destroyed last.
template <class Kind, class Protocol>
class DaemonSensor : public Kind {
 public:
  DaemonSensor(const DaemonConfig& config, BoardResources& board, auto... arguments)
      : Kind(config.port, Delivery::streamed),
        protocol_{arguments...},
        daemon_(*this, config, board,
                {.received = [this](std::string_view line) { return receive(line); },
                 .failed = [this](std::string_view cause) { this->fail(cause); },
                 .started = [this] { this->forget(); }}) {}

  void init(bool preview) final { daemon_.start(preview); }
  void stop() noexcept final { daemon_.stop(); }

 protected:
  Protocol protocol_;
  Daemon daemon_;

 private:
  void request(Duration /*pause*/) noexcept final {}

  bool receive(std::string_view line) {
    const std::optional<typename Kind::Reading> reading = protocol_.read(line, daemon_);
    if (reading) this->publish(*reading);
    return reading.has_value();
  }
};

/// For the line and object sensors. "loc:" is a reading, and "hsv:" is the answer to "detect".
template <class Sighting>
struct TrackerProtocol {
  std::optional<Sighting> read(std::string_view line, Daemon& daemon) {
    if (const auto at = report_of(line, "loc:", 3)) return Sighting{(*at)[0], (*at)[1], (*at)[2]};
    if (const auto colour = report_of(line, "hsv:", 6)) learn(*colour, daemon);
    return std::nullopt;
  }

  /// Tells the daemon to track the colour that it has detected. `seen` is each of hue, saturation
  /// and value, followed by its tolerance.
  void learn(const std::vector<int>& seen, Daemon& daemon) {
    std::string command = "hsv";
    for (std::size_t i = 0; i < 6; i += 2) {
      const double tolerance = std::clamp(seen[i + 1], 0, kLargestTolerance) * tolerance_factor;
      command += ' ' + std::to_string(seen[i]) + ' ' + std::to_string(static_cast<int>(tolerance));
    }
    const std::lock_guard lock(mutex);
    target = {seen[0], seen[2], seen[4], seen[1], seen[3], seen[5]};
    daemon.send(std::move(command));
  }

  const double tolerance_factor;
  mutable std::mutex mutex{};
  ColorRange target{};
};

template <class Kind>
class BoardTracker final : public DaemonSensor<Kind, TrackerProtocol<typename Kind::Reading>> {
 public:
  using DaemonSensor<Kind, TrackerProtocol<typename Kind::Reading>>::DaemonSensor;

  void detect() override { this->daemon_.send("detect"); }
  [[nodiscard]] ColorRange target() const override {
    const std::lock_guard lock(this->protocol_.mutex);
    return this->protocol_.target;
  }
};

struct ColorGridProtocol {
  std::optional<ColorGrid> read(std::string_view line, Daemon& /*daemon*/) const {
    const auto cells = static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns);
    const auto colours = report_of(line, "color:", cells);
    if (!colours) return std::nullopt;
    ColorGrid grid{.rows = rows, .columns = columns};
    for (std::size_t i = 0; i < cells; ++i) {
      grid.cells[i] = Color::from_rgb(static_cast<std::uint32_t>((*colours)[i]));
    }
    return grid;
  }

  int rows;
  int columns;
};

struct SoundProtocol {
  static std::optional<SoundBearing> read(std::string_view line, Daemon& /*daemon*/) {
    const auto sound = report_of(line, "sound:", 3);
    return sound ? std::optional(SoundBearing{(*sound)[0], (*sound)[1], (*sound)[2]})
                 : std::nullopt;
  }
};

class BoardSoundSensor final : public DaemonSensor<SoundSensor, SoundProtocol> {
 public:
  using DaemonSensor::DaemonSensor;

  void detect() override { daemon_.send("detect"); }
  void set_volume(int factor) override { daemon_.send("volcoeff " + std::to_string(factor)); }
};

template <class Sensor>
DeviceFactory analyser_factory(const Settings& settings, auto... arguments) {
  return [config = DaemonConfig(settings), arguments...](BoardResources& board) {
    return std::make_unique<Sensor>(config, board, arguments...);
  };
}

double tolerance_factor(const Settings& settings) {
  return settings.real("toleranceFactor", 0, kLargestToleranceFactor, 1);
}

}  // namespace

DeviceFactory line_sensor_factory(const Settings& settings) {
  return analyser_factory<BoardTracker<LineSensor>>(settings, tolerance_factor(settings));
}

DeviceFactory object_sensor_factory(const Settings& settings) {
  return analyser_factory<BoardTracker<ObjectSensor>>(settings, tolerance_factor(settings));
}

DeviceFactory color_sensor_factory(const Settings& settings) {
  constexpr int kMostCells = ColorGrid::kMostCells;
  const int rows = settings.integer("m", 1, kMostCells);
  const int columns = settings.integer("n", 1, kMostCells / rows);
  return analyser_factory<DaemonSensor<ColorSensor, ColorGridProtocol>>(settings, rows, columns);
}

DeviceFactory sound_sensor_factory(const Settings& settings) {
  return analyser_factory<BoardSoundSensor>(settings);
}

}  // namespace sinew::hal::trik

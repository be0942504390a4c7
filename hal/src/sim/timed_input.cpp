// Parses timed-input files, in which each line is a time in seconds and an event.
#include <limits>
#include <map>
#include <sinew/hal/text.hpp>
#include <sinew/hal/timed_input.hpp>

namespace sinew::hal {
namespace {

constexpr std::size_t kLimitInMib = 4;
/// Three decades, which still fit in nanoseconds many times over.
constexpr double kLatestSecond = 1e9;
/// How long a key is down when a line only says to press it. A loop that polls every 100 ms, as
/// Studio's do, sees it.
constexpr Duration kKeyPress = std::chrono::milliseconds(150);

class TimedInputParser {
 public:
  TimedInputParser(DecodedText decoded, std::string_view file)
      : decoded_(std::move(decoded)), file_(file) {}

  std::vector<TimedInput> read() {
    for (std::string_view text = decoded_.text; !text.empty(); ++line_number_) {
      const std::string_view line = take_until(text, '\n');
      if (!trim(line).empty() && !trim(line).starts_with('#')) read_line(line);
    }
    return std::move(input_);
  }

 private:
  void read_line(std::string_view line) {
    if (line.find(kBadByte) != std::string_view::npos) {
      decoded_.refuse(file_, static_cast<std::size_t>(line.data() - decoded_.text.data()));
    }
    const std::string_view when = take_word(line);
    const std::optional<double> seconds = parse_in_range(when, 0.0, kLatestSecond);
    if (!seconds) refuse(in_quotes(when) + " must be a time in seconds, such as 2.5");
    const auto time = std::chrono::round<Duration>(std::chrono::duration<double>(*seconds));

    std::string_view rest = line;
    const std::string kind = lower_case(take_word(rest));
    if (kind == "key") return read_key(time, rest);
    if (kind == "mail") return read_mail(time, rest);
    const std::optional<GamepadEvent> event = parse_gamepad_line(line);
    if (!event) {
      refuse(in_quotes(line) +
             " must be one of: key NAME [down|up], mail HULL TEXT, pad ID X Y, pad ID up, "
             "btn ID [down|up], wheel PERCENT, keepalive MS, custom TEXT");
    }
    input_.push_back({time, *event});
  }

  void read_key(Duration time, std::string_view rest) {
    const std::string_view name = take_word(rest);
    const std::optional<Key> key = parse_key(name);
    if (!key) refuse(in_quotes(name) + " must be Up, Down, Left, Right, Enter, Esc or Power");
    const std::string motion = lower_case(rest);
    if (!motion.empty() && motion != "down" && motion != "up") {
      refuse(in_quotes(rest) + " must be down, up or nothing");
    }
    if (motion != "up") end_press(*key, time);
    input_.push_back({time, KeyEvent{*key, motion != "up"}});
    if (!motion.empty()) return;
    releases_[*key] = input_.size();
    input_.push_back({time + kKeyPress, KeyEvent{*key, false}});
  }

  /// If the key's automatic release would come after this new press, moves it to halfway between
  /// the presses.
  void end_press(Key key, Duration time) {
    const auto release = releases_.find(key);
    if (release == releases_.end()) return;
    const Duration pressed = input_[release->second - 1].time;
    Duration& released = input_[release->second].time;
    if (time >= pressed && time <= released) released = pressed + (time - pressed) / 2;
  }

  void read_mail(Duration time, std::string_view rest) {
    const std::string_view sender = take_word(rest);
    const std::optional<int> hull = parse_in_range(sender, -1, std::numeric_limits<int>::max());
    if (!hull) refuse(in_quotes(sender) + " must be the sender's hull number");
    input_.push_back({time, Mail{*hull, std::string(rest)}});
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(std::string(file_) + ':' + std::to_string(line_number_) + ": " + cause);
  }

  DecodedText decoded_;
  std::string_view file_;
  std::size_t line_number_ = 1;
  std::vector<TimedInput> input_;
  /// For each key, the index in `input_` of the last release that was added automatically.
  std::map<Key, std::size_t> releases_;
};

}  // namespace

std::vector<TimedInput> parse_input(std::string_view text, std::string_view file,
                                    const Encoding& encoding) {
  return TimedInputParser(decode_text(text, encoding), file).read();
}

std::vector<TimedInput> load_input(const std::string& path, const Encoding& encoding) {
  return parse_input(read_input_file(path, kLimitInMib), path, encoding);
}

}  // namespace sinew::hal

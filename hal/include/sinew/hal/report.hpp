// What a simulated robot has done, for grading. Times count from the making of the simulator.
#pragma once

#include <sinew/clock.hpp>
#include <sinew/hal/display.hpp>
#include <sinew/hal/mailbox.hpp>
#include <sinew/hal/outputs.hpp>
#include <sinew/hal/world.hpp>

namespace sinew::hal {

/// Things that have happened, in order.
template <class T>
struct History {
  /// Of a longer history only this many at each end are kept, so a run of any length takes bounded
  /// memory.
  static constexpr std::size_t kKeptAtEachEnd = 5000;

  struct Entry {
    Duration time{};
    T what{};
  };

  std::vector<Entry> entries{};
  /// How many there were, kept or not.
  std::uint64_t count = 0;
};

struct RegionVisit {
  std::string id{};
  std::string text{};
  /// When the robot's centre was first inside.
  Duration first_entered{};
  int entries = 0;
  bool inside = false;
};

struct Sound {
  enum class Kind : std::uint8_t { tone, file, speech };

  Kind kind{};
  /// The file's path, or the words.
  std::string text{};
  int hertz = 0;
  Duration length{};
};

/// Something that a grading rule has done.
struct RuleNote {
  /// An `error` is a fault of the rule itself, such as reading the first label when there is none.
  enum class Kind : std::uint8_t { fired, message, log, error, success, failure };

  Kind kind{};
  std::string text{};
  /// The rule's id or else its tag, and its line. Empty and 0 if no rule is the cause.
  std::string rule{};
  int line = 0;
};

/// As the enumerator is spelt.
[[nodiscard]] std::string_view name_of(RuleNote::Kind kind);

struct Verdict {
  bool passed = false;
  /// The failure or the success that has decided. A success has the text of the last message.
  RuleNote cause{};
  Duration time{};
  double points = 0;
  /// The file that has the rules.
  std::string file{};
  /// All that the rules have reported.
  History<RuleNote> notes{};
  /// The rules that have fired. One that goes on firing in each pass counts once.
  History<RuleNote> firings{};
};

struct Report {
  Duration time{};
  /// Of the body's centre, with a heading from -180 to 180.
  Pose pose{};
  /// How far the centre has travelled.
  double distance = 0;
  /// Where the robot stood each time that it ran into a wall. Pushing on against one counts once.
  History<Pose> collisions{};
  /// Those that it has been in, in the order in which it first was.
  std::vector<RegionVisit> regions{};
  /// Each label, when a redraw first showed it.
  History<Label> labels{};
  /// The labels of the last redraw.
  std::vector<Label> display{};
  Led::Light led{};
  History<Sound> sounds{};
  History<Mail> sent_mail{};

  /// Which of "keys", "gamepad" and "mail" the program was awaiting, or polling in vain, in its
  /// last two seconds. Of interest if it did not end by itself.
  std::vector<std::string> awaited_input{};
  /// Likely mistakes, as sentences.
  std::vector<std::string> warnings{};
  /// The world's.
  std::vector<std::string> unmodelled{};
  /// Once a Checker has concluded.
  std::optional<Verdict> verdict{};
};

/// One JSON object, in seconds, centimetres and degrees. docs/teaching/simulator.md lists its
/// members.
[[nodiscard]] std::string to_json(const Report& report);

}  // namespace sinew::hal

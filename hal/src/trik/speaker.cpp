// Sound, which other programs play. Each sound is a child process, owned by a task whose
// cancellation kills it. `mutex_` guards the handles of those tasks.
#include <fcntl.h>

#include <cmath>
#include <deque>
#include <numbers>
#include <sinew/hal/outputs.hpp>
#include <sinew/hal/text.hpp>

#include "trik/factories.hpp"
#include "trik/parsers.hpp"
#include "trik/subprocess.hpp"

namespace sinew::hal::trik {
namespace {

using Command = std::vector<std::string>;

constexpr int kSampleRate = 16'000;
/// Half of full scale: a pure tone at full scale distorts on the small speaker.
constexpr double kAmplitude = 16'000;
/// More are only noise, and each is a process on a board with little memory. A further sound ends
/// the oldest.
constexpr std::size_t kMostSounds = 4;

struct Players {
  Command wav;
  Command mp3;
  Command speech;
  Command tone;
};

/// Replaces %1 with `text`, which stays inside that one argument whatever it contains.
Command filled_in(Command command, const std::string& text) {
  constexpr std::string_view kPlaceholder = "%1";
  for (std::string& word : command) {
    if (const std::size_t at = word.find(kPlaceholder); at != std::string::npos) {
      word.replace(at, kPlaceholder.size(), text);
    }
  }
  return command;
}

/// Signed 16-bit samples, a little at a time, so that a long tone takes no memory.
void write_tone(const Descriptor& player, int hertz, Duration length) {
  // The board has no floating-point unit, so samples come from a table of one period, indexed by a
  // phase that advances by `hertz` and wraps at the sample rate.
  static const std::vector<std::int16_t> sine = [] {
    std::vector<std::int16_t> table(kSampleRate);
    for (std::size_t i = 0; i < table.size(); ++i) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(i) / kSampleRate;
      table[i] = static_cast<std::int16_t>(std::lround(kAmplitude * std::sin(angle)));
    }
    return table;
  }();
  constexpr std::int64_t kBlock = 2048;
  std::size_t phase = 0;
  std::string bytes;
  for (std::int64_t left = length / (Duration(std::chrono::seconds(1)) / kSampleRate); left > 0;
       left -= kBlock) {
    bytes.clear();
    for (std::int64_t i = 0; i < std::min(left, kBlock); ++i) {
      bytes += {static_cast<char>(sine[phase]), static_cast<char>(sine[phase] >> 8)};
      phase += static_cast<std::size_t>(hertz);
      if (phase >= sine.size()) phase -= sine.size();
    }
    player.write(bytes);
  }
}

class BoardSpeaker final : public Speaker {
 public:
  BoardSpeaker(Players players, BoardResources& board)
      : players_(std::move(players)), readers_(board.readers) {}

  ~BoardSpeaker() override {
    stop();
    const Shield shield;
    finish();
  }

  void play_tone(int hertz, AnyDuration length) override {
    if (hertz < 0 || hertz > kSampleRate / 2) throw error("a tone is from 0 to 8000 Hz");
    const auto feed = [=](const Descriptor& input) { write_tone(input, hertz, length.value()); };
    const Task<> tone = play(players_.tone, feed);
    const std::lock_guard lock(mutex_);
    if (const Task<> before = std::exchange(tone_, tone)) before.cancel();
  }

  void play_file(const std::string& path) override {
    const std::string name = lower_case(path);
    const bool is_wav = name.ends_with(".wav");
    if (!is_wav && !name.ends_with(".mp3")) throw error(path + " is not a WAV or MP3 file");
    try {
      const DeviceFile readable(path, O_RDONLY | O_NONBLOCK);
    } catch (const std::system_error& failure) {
      throw error(failure.what());
    }
    // With "./" in front, the player cannot mistake the path for an option or a URL.
    play(filled_in(is_wav ? players_.wav : players_.mp3,
                   path.starts_with('/') ? path : "./" + path));
  }

  void say(const std::string& text) override {
    play(filled_in(players_.speech, text.starts_with('-') ? ' ' + text : text));
  }

  void stop() noexcept override {
    const std::lock_guard lock(mutex_);
    for (const Task<>& sound : sounds_) sound.cancel();
    sounds_.clear();
  }

  void wind_down() noexcept override {
    const std::lock_guard lock(mutex_);
    if (tone_) tone_.cancel();
  }

 private:
  using Feeder = std::function<void(const Descriptor&)>;

  /// The process is started here and not on its task, so that the caller gets the error if that
  /// fails.
  Task<> play(const Command& command, Feeder feed = {}) try {
    throw_if_cancelled();
    if (command.empty()) throw error("the configuration disables this kind of sound");
    Process process(command, subprocess_options(feed ? Stream::pipe : Stream::null));
    const std::lock_guard lock(mutex_);
    std::erase_if(sounds_, [](const Task<>& sound) { return sound.done(); });
    if (sounds_.size() == kMostSounds) {
      sounds_.front().cancel();
      sounds_.pop_front();
    }
    playing_.add(1);
    Counted counted(&playing_);
    return sounds_.emplace_back(readers_.spawn({.name = "sound"}, &BoardSpeaker::await_player, this,
                                               std::move(counted), std::move(process),
                                               std::move(feed), command.front()));
  } catch (const std::system_error& failure) {
    throw error(failure.what());
  }

  struct Done {
    void operator()(WaitGroup* group) const noexcept { group->done(); }
  };
  /// One count of `playing_`, given back on destruction, even if the sound's task never starts.
  using Counted = std::unique_ptr<WaitGroup, Done>;

  void await_player(Counted&& counted, Process&& child, const Feeder& feed,
                    const std::string& name) {
    const Counted until_it_has_gone = std::move(counted);
    try {
      const Process process = std::move(child);
      if (feed) feed(process.input);
      process.input.close();
      require_success(process, name);
    } catch (const std::runtime_error& failure) {
      warn(error(failure.what()));
    }
  }

  const Players players_;
  Scheduler& readers_;
  std::mutex mutex_;
  std::deque<Task<>> sounds_;
  Task<> tone_;
};

Command player_of(const Configuration& configuration, const char* name, const char* usual) {
  const std::optional<Settings> settings = configuration.built_in(name);
  if (!settings) return {};
  std::optional<Command> command = parse_command(settings->text("command", usual));
  if (!command) settings->refuse("command", "one program and its arguments, which needs no shell");
  // The stock command would leave VLC running for ever once the file has ended.
  if (command->front() == "cvlc") command->insert(command->begin() + 1, "--play-and-exit");
  return std::move(*command);
}

}  // namespace

DeviceFactory speaker_factory(const Configuration& configuration) {
  const Players players{
      .wav = player_of(configuration, "playWavFile", "aplay --quiet %1"),
      .mp3 = player_of(configuration, "playMp3File", "cvlc --quiet %1"),
      .speech = player_of(configuration, "say", "/etc/trik/say %1"),
      .tone = player_of(configuration, "playTone", "aplay --quiet -t raw -f S16_LE -r 16000 -c 1")};
  return factory_of<BoardSpeaker>(players);
}

}  // namespace sinew::hal::trik

// The simulated motors and other outputs, which act on the model or are recorded for the report.
#include <sinew/hal/simulator.hpp>

#include "sim/devices.hpp"

namespace sinew::hal::sim {
namespace {

/// The report keeps this much of a text, so that its size is bounded.
constexpr std::size_t kLongestText = 1024;

class SimulatedMotor final : public Motor {
 public:
  SimulatedMotor(std::string_view port, Model& model, Shaft& shaft)
      : Motor(std::string(port)), model_(model), shaft_(shaft) {}

 private:
  void write(int power) noexcept override {
    const auto lock = model_.lock_and_advance();
    shaft_.power = power;
    shaft_.was_powered = shaft_.was_powered || power != 0;
  }
  void flush() override { sleep_for(Simulator::kBusCall); }

  Model& model_;
  Shaft& shaft_;
};

/// It moves nothing in the world. Servo::position() tells where it is.
class SimulatedServo final : public Servo {
 public:
  SimulatedServo(std::string port, Range range) : Servo(std::move(port), range) {}

 private:
  void write(int /*position*/) noexcept override {}
  void write_off() noexcept override {}
  void flush() override { sleep_for(Simulator::kBusCall); }
};

class SimulatedDisplay final : public Display {
 public:
  explicit SimulatedDisplay(Model& model) : model_(model) {}

 private:
  void present() override { sleep_for(Simulator::kBusCall); }
  void label_added(const Label& label) override {
    const auto lock = model_.lock_and_advance();
    model_.labels.add(model_.elapsed(), label);
  }
  void changed(const DisplayChange& change) override {
    for (const auto& observer : model_.observers) observer->display_changed(change);
  }

  Model& model_;
};

class SimulatedLed final : public Led {
 public:
  explicit SimulatedLed(Model& model) : model_(model) {}

 private:
  void write(Light light) override {
    for (const auto& observer : model_.observers) observer->led_changed(light);
  }

  Model& model_;
};

/// Only a tone takes time to play, since the length of a file or of speech is not known.
class SimulatedSpeaker final : public Speaker {
 public:
  explicit SimulatedSpeaker(Model& model) : model_(model) {}

  void play_tone(int hertz, AnyDuration length) override {
    const auto lock = model_.lock_and_advance();
    record({.kind = Sound::Kind::tone, .hertz = hertz, .length = length.value()});
    if (!tone_ends_) playing_.add();
    tone_ends_ = later(model_.time(), length);
    timer_.start_at(*tone_ends_);
  }
  void play_file(const std::string& path) override { record(Sound::Kind::file, path); }
  void say(const std::string& text) override { record(Sound::Kind::speech, text); }

  void stop() noexcept override {
    timer_.cancel();
    end_tone(false);
  }

 private:
  void record(Sound sound) { model_.sounds.add(model_.elapsed(), std::move(sound)); }
  void record(Sound::Kind kind, const std::string& text) {
    const auto lock = model_.lock_and_advance();
    if (kind == Sound::Kind::speech) model_.last_phrase = text.substr(0, kLongestText);
    record({.kind = kind, .text = text.substr(0, kLongestText)});
  }

  void end_tone(bool only_if_over) noexcept {
    const auto lock = model_.lock_and_advance();
    if (!tone_ends_ || (only_if_over && model_.time() < *tone_ends_)) return;
    tone_ends_.reset();
    playing_.done();
  }

  Model& model_;
  std::optional<TimePoint> tone_ends_;  // under the model's mutex
  Timer timer_{[this] { end_tone(true); }, kMaxPriority};
};

class SimulatedMarker final : public Marker {
 public:
  explicit SimulatedMarker(Model& model) : model_(model) {}

  void down(Color color) override { set(color); }
  void up() noexcept override { set(std::nullopt); }
  [[nodiscard]] std::optional<Color> color() const override {
    const auto lock = model_.lock_and_advance();
    return model_.trail.ink();
  }

 private:
  void set(std::optional<Color> ink) {
    const auto lock = model_.lock_and_advance();
    model_.trail.set_ink(model_.chassis.place().origin, ink);
  }

  Model& model_;
};

class SimulatedMailbox final : public Mailbox {
 public:
  explicit SimulatedMailbox(Model& model) : model_(model) {}

  void send(Mail mail) override {
    {
      const auto lock = model_.lock_and_advance();
      model_.sent_mail.add(model_.elapsed(), {mail.hull, mail.text.substr(0, kLongestText)});
    }
    Mailbox::send(std::move(mail));
  }

 private:
  Model& model_;
};

}  // namespace

void attach_outputs(Robot& robot, Model& model) {
  for (std::size_t i = 0; i < kMotorPorts.size(); ++i) {
    robot.attach(std::make_unique<SimulatedMotor>(kMotorPorts[i], model, model.shafts[i]),
                 "motor100");
  }
  robot.attach(std::make_unique<SimulatedDisplay>(model));
  robot.attach(std::make_unique<SimulatedLed>(model));
  robot.attach(std::make_unique<SimulatedSpeaker>(model));
  robot.attach(std::make_unique<SimulatedMarker>(model));
  robot.attach(std::make_unique<SimulatedMailbox>(model));
}

std::unique_ptr<Device> make_servo(const std::string& port, Servo::Range range) {
  return std::make_unique<SimulatedServo>(port, range);
}

}  // namespace sinew::hal::sim

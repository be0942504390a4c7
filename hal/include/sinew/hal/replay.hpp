// Records a simulated run, and makes a web page that plays it back.
#pragma once

#include <sinew/hal/simulator.hpp>
#include <sinew/hal/timeline.hpp>

namespace sinew::hal {

namespace sim {
class Recorder;
class ThreadRecorder;
}  // namespace sim

/// Recording changes nothing in the run. A long run is kept in less detail, so that neither the
/// memory nor the page grows with its length.
class Replay {
 public:
  /// No page is larger.
  static constexpr std::size_t kMostBytes = 5'000'000;

  /// Make it before the robot does anything. The simulator must outlive it. Throws InputError
  /// without Cairo.
  explicit Replay(Simulator& simulator);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  /// For script::ProgramOptions::timeline.
  [[nodiscard]] Timeline& timeline() noexcept;

  /// The run so far, as one HTML file that needs no network. Call it before Robot::reset(), and
  /// after Checker::conclude(). `error` is what has ended the program, if anything went wrong.
  [[nodiscard]] std::string html(std::string_view title, std::string_view error = {}) const;

 private:
  Simulator& simulator_;
  std::shared_ptr<sim::Recorder> recorder_;
  std::unique_ptr<sim::ThreadRecorder> threads_;
};

}  // namespace sinew::hal

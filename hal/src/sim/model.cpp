// Advances the motors and the body in Studio's steps of 10 ms, and records what the report needs.
#include "sim/model.hpp"

#include <sinew/hal/text.hpp>
#include <sinew/task.hpp>

#include "device/clock.hpp"

namespace sinew::hal::sim {
namespace {

/// Studio's variance of a motor's relative speed in each step.
constexpr double kSpeedVariance = 0.0125;

std::string port_or_none(const std::string& port) { return port.empty() ? "none" : port; }

}  // namespace

Model::Model(World its_world, std::uint64_t seed)
    : world(std::move(its_world)),
      real_time_(runs_in_real_time()),
      motor_noise_(seed, 1),
      sensor_noise_(seed, 2) {
  visits_.move_to(world.start.position, {});
}

std::unique_lock<std::mutex> Model::lock_and_advance() {
  std::unique_lock lock(mutex_);
  // A plain thread cannot read a virtual clock, so it acts at the model's own time.
  if (real_time_ || current_processor()) advance(now() - start_);
  return lock;
}

const Shaft& Model::shaft_at(std::string_view port) const {
  static constexpr Shaft kUndriven;
  const auto index = find_name<std::size_t>(kMotorPorts, port);
  return index ? shafts[*index] : kUndriven;
}

void Model::advance(Duration until) {
  while (elapsed_ < until) {
    const bool noisy = world.noisy_motors && std::ranges::any_of(shafts, &Shaft::power);
    Duration length = std::min(until - elapsed_, noisy ? vary_gains() : kStep);
    const bool has_moved = move_body(length);
    // Without noise, a body that did not move in this step will not in the next either, so skip to
    // the end.
    if (!has_moved && !noisy) length = until - elapsed_;
    if (!has_moved) velocities.extend(elapsed_ + length, {});
    for (Shaft& shaft : shafts) {
      const bool is_stalled = !has_moved && (&shaft == &left_ || &shaft == &right_);
      if (!is_stalled) shaft.effort += shaft.actual_power() * static_cast<double>(length.count());
    }
    elapsed_ += length;
    for (const auto& observer : observers) observer->stepped();
  }
}

Duration Model::vary_gains() {
  if (elapsed_ >= gains_until_) {
    gains_until_ = elapsed_ + kStep;
    for (Shaft& shaft : shafts) shaft.gain = 1 + motor_noise_.gaussian(kSpeedVariance);
  }
  return gains_until_ - elapsed_;
}

bool Model::move_body(Duration length) {
  if (left_.power == 0 && right_.power == 0) return false;
  const Point before = chassis.place().origin;
  const double seconds = std::chrono::duration<double>(length).count();
  if (!chassis.step(left_.speed(), right_.speed(), seconds)) {
    if (clear_run_ >= kClearOfWall) collisions.add(elapsed_, chassis.pose());
    clear_run_ = {};
    return false;
  }
  const Point centre = chassis.place().origin;
  clear_run_ += length;
  distance_ += std::sqrt(squared(centre - before));
  trail.move_to(centre);
  velocities.extend(elapsed_ + length, (centre - before) * (1 / seconds));
  visits_.move_to(centre, elapsed_ + length);
  return true;
}

double Model::turn_rate() const {
  return clear_run_ == Duration::zero() ? 0 : chassis.turn_rate(left_.speed(), right_.speed());
}

void Model::describe(Report& report) const {
  report.time = elapsed_;
  report.pose = chassis.pose();
  report.distance = distance_;
  report.collisions = collisions.history();
  report.regions = visits_.list();
  report.labels = labels.history();
  report.sounds = sounds.history();
  report.sent_mail = sent_mail.history();
  report.unmodelled = world.unmodelled;
  report.verdict = verdict;
  warn(report);
}

void Model::warn(Report& report) const {
  if (started_in_a_wall_) report.warnings.emplace_back("the robot started inside a wall");
  if (left_.was_powered || right_.was_powered) return;
  std::string ports;
  for (std::size_t i = 0; i < shafts.size(); ++i) {
    if (shafts[i].was_powered) ports.append(ports.empty() ? "" : ", ").append(kMotorPorts[i]);
  }
  if (ports.empty()) return;
  report.warnings.push_back("the program powered only motors that drive no wheel (" + ports +
                            "); the left wheel is on " + port_or_none(world.left_wheel) +
                            " and the right on " + port_or_none(world.right_wheel));
}

}  // namespace sinew::hal::sim

// What the simulator remembers of a run, in bounded memory.
#pragma once

#include <deque>
#include <sinew/hal/report.hpp>

#include "sim/bounds_tree.hpp"

namespace sinew::hal::sim {

/// Builds a History, keeping only the first and the last entries of a long one.
template <class T>
class HistoryRecorder {
 public:
  void add(Duration time, T what) {
    constexpr std::size_t kKept = History<T>::kKeptAtEachEnd;
    if (++first_.count <= kKept) return first_.entries.push_back({time, std::move(what)});
    if (last_.size() == kKept) last_.pop_front();
    last_.push_back({time, std::move(what)});
  }

  [[nodiscard]] std::uint64_t count() const { return first_.count; }
  [[nodiscard]] History<T> history() const {
    History<T> all = first_;
    all.entries.insert(all.entries.end(), last_.begin(), last_.end());
    return all;
  }

 private:
  History<T> first_;
  std::deque<typename History<T>::Entry> last_;
};

/// The path of the robot's centre. As it grows its points are thinned out, and finally its middle
/// is dropped.
class Trail {
 public:
  struct Waypoint {
    Point point;
    /// The marker's colour from this point on, or nothing if the marker is up.
    std::optional<Color> ink;
    bool follows_gap = false;
  };

  explicit Trail(Point start) : waypoints_{{start, {}}} {}

  void move_to(Point point) {
    if (squared(point - waypoints_.back().point) >= spacing_ * spacing_) add({point, ink()});
  }
  void set_ink(Point point, std::optional<Color> color) {
    if (color != ink()) add({point, color});
  }
  [[nodiscard]] std::optional<Color> ink() const { return waypoints_.back().ink; }
  [[nodiscard]] const std::vector<Waypoint>& waypoints() const { return waypoints_; }

 private:
  /// 80 m of path at the first spacing, in less than half a megabyte.
  static constexpr std::size_t kMostWaypoints = 16'384;
  /// Any coarser, and a path would seem to cut corners that the robot did not.
  static constexpr double kWidestSpacing = 4;

  void add(Waypoint waypoint);
  void coarsen();
  void drop_middle();

  double spacing_ = 0.5;
  std::vector<Waypoint> waypoints_;
};

/// Which regions the robot's centre has been in.
class RegionTracker {
 public:
  /// The regions must outlive it.
  explicit RegionTracker(const std::vector<Region>& regions);

  /// To be called after each step.
  void move_to(Point point, Duration time);
  [[nodiscard]] const std::vector<RegionVisit>& list() const { return visits_; }

 private:
  const std::vector<Region>& regions_;
  BoundsTree tree_;
  Neighbourhood near_;
  std::vector<std::optional<std::size_t>> visit_of_region_;
  std::vector<RegionVisit> visits_;
};

}  // namespace sinew::hal::sim

// GPIO lines, through /dev/gpiochipN.
#pragma once

#include <sinew/hal/bus/record_source.hpp>
#include <sinew/hal/bus/worker.hpp>

namespace sinew::hal {

struct GpioOptions {
  enum class Pull : std::uint8_t { unchanged, none, up, down };

  /// True then means a low voltage, for levels and edges alike.
  bool active_low = false;
  /// Needs Linux 5.5.
  Pull pull = Pull::unchanged;
  /// An input's edge counts only once the level has held for this long. Needs Linux 5.10.
  std::chrono::microseconds debounce{0};
};

/// Levels are read and set on a worker, since a chip may be behind I2C. A chip must outlive its
/// lines. Failures throw std::system_error, also for a line that is in use.
class GpioChip {
 public:
  explicit GpioChip(std::string path);

 private:
  friend class GpioLine;

  DeviceFile file_;
  BusWorker worker_;
};

/// A line that this program holds. Any task or thread may use it.
class GpioLine {
 public:
  bool level() { return wait(sampling()); }
  BusCall<bool> sampling();

 protected:
  enum class Role : std::uint8_t { input, edges, low_output, high_output };

  GpioLine(GpioChip& chip, unsigned line, Role role, const GpioOptions& options);
  ~GpioLine() = default;

  BusWorker& worker_;
  bool uses_v1_ = false;  // that of Linux 4.8 to 5.9
  DeviceFile file_;

 private:
  DeviceFile request(const DeviceFile& chip, unsigned line, Role role, const GpioOptions& options);
};

class GpioInput final : public GpioLine {
 public:
  GpioInput(GpioChip& chip, unsigned line, const GpioOptions& options = {})
      : GpioLine(chip, line, Role::input, options) {}
};

class GpioOutput final : public GpioLine {
 public:
  GpioOutput(GpioChip& chip, unsigned line, bool level, const GpioOptions& options = {})
      : GpioLine(chip, line, level ? Role::high_output : Role::low_output, options) {}

  void set(bool level) { wait(setting(level)); }
  BusCall<void> setting(bool level);
};

struct GpioEdge {
  bool rising = false;
  /// From the interrupt: by the monotonic clock, or before Linux 5.7 by the wall clock.
  Duration stamp{};
};

/// An input whose read() gives its next edge. The kernel queues 16 of them.
class GpioEdges final : public GpioLine, public RecordSource<GpioEdge> {
 public:
  GpioEdges(GpioChip& chip, unsigned line, const GpioOptions& options = {});

 private:
  std::optional<GpioEdge> take() override;
};

}  // namespace sinew::hal

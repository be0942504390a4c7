// Drives a hosted scheduler's one processor from whichever thread calls in.
//
// Between rounds the processor counts as asleep, so whoever raises its attention rings the
// doorbell, an eventfd. A round silences the doorbell first, and rings it again if work is left.
#pragma once

#include <mutex>

namespace sinew::detail {

class Core;

class Host {
 public:
  /// Throws std::system_error if there is no descriptor to be had.
  explicit Host(Core& core);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  [[nodiscard]] int doorbell() const noexcept { return doorbell_; }

  void run_round();
  void drive_until_empty(bool with_daemons);
  /// No round runs while this is held.
  [[nodiscard]] std::unique_lock<std::mutex> exclude() { return std::unique_lock(driving_); }

 private:
  Core& core_;
  int doorbell_;
  std::mutex driving_;
};

}  // namespace sinew::detail

// The base of the sensors that are polled: each reading is a call on a blocking bus's worker.
#pragma once

#include <sinew/hal/bus/worker.hpp>
#include <sinew/hal/meter.hpp>
#include <sinew/task.hpp>

namespace sinew::hal::trik {

/// Makes a Meter of the given kind out of a function that takes one reading.
template <class Kind>
class Sampled : public Kind {
 public:
  /// `sample` runs on the worker. It returns what publish() takes, as a tuple, or throws.
  template <class Sample>
  Sampled(std::string port, BusWorker& worker, Sample sample)
      : Kind(std::move(port)), job_(worker, [this, sample = std::move(sample)]() mutable {
          try {
            std::apply([this](auto... parts) { this->publish(std::move(parts)...); }, sample());
          } catch (const std::exception& error) {
            this->fail(error.what());
          }
        }) {}

 private:
  void request(Duration pause) noexcept final { job_.post(priority(), pause); }

  BusWorker::Job job_;
};

}  // namespace sinew::hal::trik

// A parallel region in each worker. The OpenMP runtime keeps each caller's team and settings in
// thread-local variables.
#include <omp.h>

#include <thread>

#include "libraries/harness.hpp"

namespace sinew::test {
namespace {

class OpenMp final : public Library {
  /// Describes a team, whose leader sleeps while other workers start theirs.
  static std::string in_a_team(int size, std::chrono::milliseconds length) {
    omp_set_num_threads(size);
    std::this_thread::yield();
    int sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
      if (omp_get_thread_num() == 0) std::this_thread::sleep_for(length);
      sum += omp_get_num_threads() * omp_get_level() + omp_get_thread_num();
    }
    require(sum == size * size + size * (size - 1) / 2, "the team was another worker's");
    return "a team of " + std::to_string(size);
  }

  std::string work(int worker) override {
    return in_a_team(2 + worker % 2, std::chrono::milliseconds(1)) + token_of(worker);
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    return [limit] { return in_a_team(2, limit); };
  }

  std::string timeout_text() const override { return "a team of 2"; }
};

LIBRARY_TESTS(OpenMp)

}  // namespace
}  // namespace sinew::test

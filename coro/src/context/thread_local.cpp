#include <array>
#include <atomic>
#include <sinew/coro/thread_local.hpp>

namespace sinew::coro {
namespace {

/// Sinew has about a dozen. One that does not fit is taken for the program's, which is only slower.
constinit std::array<CountedThreadLocal, 32> variables{};
/// The dynamic linker runs one constructor at a time, so only readers can be concurrent.
constinit std::atomic<std::size_t> variable_count{0};

}  // namespace

void count_thread_local(CountedThreadLocal variable) noexcept {
  if (variable_count == variables.size()) return;
  variables[variable_count] = variable;
  ++variable_count;
}

std::span<const CountedThreadLocal> counted_thread_locals() noexcept {
  return std::span(variables).first(variable_count);
}

}  // namespace sinew::coro

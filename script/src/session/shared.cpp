#include "session/shared.hpp"

namespace sinew::js {
namespace {

constexpr Duration kVirtualCalendar = std::chrono::seconds(1'577'836'800);  // 1 January 2020 UTC

}  // namespace

Shared::Shared(std::shared_ptr<const Source> file, Options settings)
    : source(std::move(file)),
      options(std::move(settings)),
      virtual_time(options.virtual_time || time_is_virtual()),
      memory(std::make_shared<Allowance>(Allowance{options.memory_limit})),
      random(options.seed),
      calendar_at_start_(virtual_time ? kVirtualCalendar
                                      : std::chrono::system_clock::now().time_since_epoch()) {
  if (source) sources.emplace(source->file(), source);
}

double Shared::time() const noexcept {
  using std::chrono::floor;
  using std::chrono::milliseconds;
  return static_cast<double>(
      (floor<milliseconds>(calendar_at_start_) + floor<milliseconds>(now() - began_)).count());
}

}  // namespace sinew::js

// `mutex_` guards the key sets, and is held while an event is published so that the events come in
// the order of the changes.
#include <array>
#include <sinew/hal/keys.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::hal {
namespace {

using NamedKey = std::pair<std::string_view, Key>;

constexpr std::array kKeys{
    NamedKey{"esc", Key::escape},  NamedKey{"enter", Key::enter}, NamedKey{"up", Key::up},
    NamedKey{"left", Key::left},   NamedKey{"right", Key::right}, NamedKey{"down", Key::down},
    NamedKey{"power", Key::power},
};

std::size_t bit(Key key) { return static_cast<std::size_t>(key); }

}  // namespace

std::optional<Key> parse_key(std::string_view name) {
  const auto* const found = std::ranges::find(kKeys, lower_case(name), &NamedKey::first);
  return found != kKeys.end() ? std::optional(found->second) : std::nullopt;
}

bool Keys::is_pressed(Key key) {
  events_.throw_if_failed();
  const std::lock_guard lock(mutex_);
  return events_.polled(down_[bit(key)]);
}

bool Keys::was_pressed(Key key) {
  events_.throw_if_failed();
  const std::lock_guard lock(mutex_);
  const bool was = latched_[bit(key)];
  latched_.reset(bit(key));
  return events_.polled(was);
}

std::optional<Key> Keys::held() {
  events_.throw_if_failed();
  const std::lock_guard lock(mutex_);
  if (!events_.polled(down_.any())) return std::nullopt;
  std::size_t code = 0;
  while (!down_[code]) ++code;
  return static_cast<Key>(code);
}

void Keys::report(Key key, bool pressed) {
  const std::lock_guard lock(mutex_);
  if (pressed) latched_.set(bit(key));
  if (down_[bit(key)] == pressed) return events_.recover();
  down_[bit(key)] = pressed;
  events_.publish({key, pressed});
}

void Keys::fail(std::string_view cause) {
  const std::lock_guard lock(mutex_);
  down_.reset();
  events_.fail(std::make_exception_ptr(error(cause)));
}

void Keys::restore() noexcept {
  const std::lock_guard lock(mutex_);
  latched_.reset();
}

}  // namespace sinew::hal

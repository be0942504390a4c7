#include "mock/input.hpp"

#include <algorithm>

namespace sinew::test {
namespace {

/// An ioctl's number without its size, which the caller chooses.
constexpr unsigned long kind_of(unsigned long number) { return _IOC_NR(number); }

void set_bit(std::span<std::uint8_t> bits, unsigned bit) {
  if (bit / 8 < bits.size()) bits[bit / 8] |= static_cast<std::uint8_t>(1 << bit % 8);
}

}  // namespace

MockInput::MockInput(Testbed& bed, const std::string& path)
    : bed_(bed), path_(path), pipe_(bed.add_pipe(path)) {
  const auto read_error = [this] {
    const std::lock_guard lock(mutex_);
    return unplugged_ ? ENODEV : 0;
  };
  attachment_ = bed.attach(path, {[this](Request& request) { serve(request); }, read_error});
}

void MockInput::send_packet(std::initializer_list<Event> events) {
  std::string bytes;
  for (const Event& event : events) {
    set_state(event);
    input_event record{};
    record.input_event_sec = 1;
    record.type = event.type;
    record.code = event.code;
    record.value = event.value;
    bytes += bytes_of(record);
  }
  send_bytes(bytes + bytes_of(input_event{}));
}

void MockInput::set_state(Event event) {
  const std::lock_guard lock(mutex_);
  state_[{event.type, event.code}] = event.value;
}

void MockInput::unplug() {
  {
    const std::lock_guard lock(mutex_);
    unplugged_ = true;
  }
  send_packet({});  // wakes the reader, as the hang-up would
}

void MockInput::plug_in() {
  const std::lock_guard lock(mutex_);
  unplugged_ = false;
}

void MockInput::await_opened() {
  eventually([this] {
    const std::lock_guard lock(mutex_);
    return opened_;
  });
}

void MockInput::serve(Request& request) {
  const std::lock_guard lock(mutex_);
  if (unplugged_) return request.refuse(ENODEV);
  if (_IOC_TYPE(request.number()) != 'E') return request.refuse(ENOTTY);
  const unsigned long kind = kind_of(request.number());
  if (kind == kind_of(EVIOCSCLOCKID)) {
    opened_ = true;
    return request.answer();
  }

  const std::span bytes = request.bytes(_IOC_SIZE(request.number()));
  std::ranges::fill(bytes, 0);
  if (kind == kind_of(EVIOCGNAME(0))) {
    std::ranges::copy(std::string_view("mock"), bytes.begin());
  } else if (kind == kind_of(EVIOCGBIT(0, 0))) {
    for (const int type : {EV_SYN, EV_KEY, EV_ABS}) set_bit(bytes, static_cast<unsigned>(type));
  } else if (kind == kind_of(EVIOCGBIT(EV_KEY, 0))) {
    std::ranges::fill(bytes, 0xFF);
  } else if (kind == kind_of(EVIOCGBIT(EV_ABS, 0))) {
    for (const int axis : {ABS_X, ABS_DISTANCE, ABS_MISC})
      set_bit(bytes, static_cast<unsigned>(axis));
  }
  for (const auto& [control, value] : state_) {
    const auto [type, code] = control;
    if (type == EV_KEY && value != 0 && kind == kind_of(EVIOCGKEY(0))) set_bit(bytes, code);
    if (type == EV_ABS && kind == kind_of(EVIOCGABS(0)) + code) {
      std::ranges::copy(bytes_of(value), bytes.begin());
    }
  }
  request.answer();
}

}  // namespace sinew::test

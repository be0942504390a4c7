// `brick.fifo(port)`: what another program writes to a pipe.
#include <sinew/hal/trik.hpp>

#include "api/brick/devices.hpp"

namespace sinew::js {
namespace {

using hal::FifoSensor;

/// What a program has yet to read of one FIFO, since it first asked for that.
class Unread {
 public:
  explicit Unread(FifoSensor& fifo) : lines_(fifo.lines()), pieces_(fifo.data()) {}

  /// The newest, as a sensor's older readings are of no use.
  std::optional<std::string>& line() {
    while (std::optional<std::string> newer = lines_.try_receive()) line_ = std::move(newer);
    return line_;
  }

  bool has_bytes() {
    if (!piece_) piece_ = pieces_.try_receive();
    return piece_.has_value();
  }

  std::vector<int> take_bytes() {
    std::vector<int> bytes;
    for (; has_bytes(); piece_.reset()) {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): has_bytes() has set it
      for (const char byte : piece_.value()) bytes.push_back(static_cast<unsigned char>(byte));
    }
    return bytes;
  }

 private:
  hal::Feed<std::string>::Reader lines_;
  hal::Feed<std::string>::Reader pieces_;
  std::optional<std::string> line_;
  std::optional<std::string> piece_;
};

Unread& unread_of(Session& session, FifoSensor& fifo) {
  return session.shared()
      .state<std::map<FifoSensor*, Unread>>()
      .try_emplace(&fifo, fifo)
      .first->second;
}

/// The same for a FIFO that works.
Unread& look_at(Session& session, FifoSensor& fifo) {
  fifo.data().throw_if_failed();
  return unread_of(session, fifo);
}

bool has_line(Session& session, FifoSensor& fifo) {
  return look_at(session, fifo).line() || pass_stops_polling(session);
}

bool has_data(Session& session, FifoSensor& fifo) {
  return look_at(session, fifo).has_bytes() || pass_stops_polling(session);
}

std::string read_line(Session& session, FifoSensor& fifo) {
  if (session.defining()) return {};
  return std::exchange(look_at(session, fifo).line(), {}).value_or("");
}

std::vector<int> read_bytes(Session& session, FifoSensor& fifo) {
  return session.defining() ? std::vector<int>() : look_at(session, fifo).take_bytes();
}

script::Data describe_line(const std::string& line) { return {line}; }

script::Data describe_bytes(const std::string& piece) {
  script::Data bytes;
  for (const char byte : piece) bytes.emplace_back(static_cast<unsigned char>(byte));
  script::Data arguments;
  arguments.emplace_back(std::move(bytes));
  return arguments;
}

constexpr auto kFifo = table<FifoSensor>(                  //
    bind<read_line>("read"),                               //
    bind<read_bytes>("readRaw"),                           //
    bind<has_line>("hasLine"),                             //
    bind<has_data>("hasData"),                             //
    signal<&FifoSensor::lines, describe_line>("newLine"),  //
    signal<&FifoSensor::data, describe_bytes>("newData"));

}  // namespace

Value get_fifo(Session& session, const std::string& port) {
  if (auto* const fifo = session.thread().robot().find<FifoSensor>(port)) unread_of(session, *fifo);
  return find_device(session, kFifo, port);
}

}  // namespace sinew::js

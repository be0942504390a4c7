// `brick.fifo(port)`: what another program writes to a pipe.
#include <sinew/hal/trik.hpp>

#include "api/brick/devices.hpp"

namespace sinew::api {
namespace {

using hal::FifoSensor;

/// The data of one FIFO that the program has not read yet, from its first brick.fifo() call on.
class Unread {
 public:
  explicit Unread(FifoSensor& fifo) : lines_(fifo.lines()), pieces_(fifo.data()) {}

  /// The newest line. A sensor's older readings are of no use, so they are dropped.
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

Unread& unread_of(Caller& caller, FifoSensor& fifo) {
  return caller.program()
      .state<std::map<FifoSensor*, Unread>>()
      .try_emplace(&fifo, fifo)
      .first->second;
}

/// Like unread_of(), but throws if the FIFO has failed.
Unread& checked_unread(Caller& caller, FifoSensor& fifo) {
  fifo.data().throw_if_failed();
  return unread_of(caller, fifo);
}

bool has_line(Caller& caller, FifoSensor& fifo) {
  return checked_unread(caller, fifo).line() || ends_polling_loop(caller);
}

bool has_data(Caller& caller, FifoSensor& fifo) {
  return checked_unread(caller, fifo).has_bytes() || ends_polling_loop(caller);
}

std::string read_line(Caller& caller, FifoSensor& fifo) {
  if (caller.in_definition_pass()) return {};
  return std::exchange(checked_unread(caller, fifo).line(), {}).value_or("");
}

std::vector<int> read_bytes(Caller& caller, FifoSensor& fifo) {
  return caller.in_definition_pass() ? std::vector<int>()
                                     : checked_unread(caller, fifo).take_bytes();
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

Object get_fifo(Caller& caller, const std::string& port) {
  if (auto* const fifo = caller.thread().robot().find<FifoSensor>(port)) unread_of(caller, *fifo);
  return find_device(caller, kFifo, port);
}

}  // namespace sinew::api

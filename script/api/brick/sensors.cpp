// The tables of the sensors that can be read without being started. The others are in camera.cpp.
#include "api/brick/devices.hpp"

namespace sinew::api {
namespace {

using hal::Accelerometer;
using hal::Battery;
using hal::Encoder;
using hal::Gyroscope;
using hal::Lidar;
using hal::PwmCapture;
using hal::Sensor;

/// The arguments of `newData`.
script::Data stamped(std::span<const int> numbers, Duration stamp) {
  return {script::Data(numbers.begin(), numbers.end()),
          script::Record{{"mcsec", pack_stamp(stamp)}}};
}

constexpr auto kAnalogSensor = table<Sensor>(  //
    bind<&Sensor::read>("read"),               //
    bind<&Sensor::read_raw>("readRawData"));

/// A sonar starts to measure when it is first read.
void start_sonar(Sensor& sonar) { sonar.read(); }

SharedSignal new_distances(Call& call, Sensor& sonar) {
  return call.own_signal([&sonar](script::Signal& signal) {
    while (true) {
      const int distance = sonar.next();
      signal.emit({distance, sonar.latest_raw(),
                   script::Record{{"mcsec", pack_stamp(now().time_since_epoch())}}});
    }
  });
}

constexpr auto kDigitalSensor = table<Sensor>(               //
    bind<&Sensor::read>("read"),                             //
    bind<&Sensor::read_raw>("readRawData"),                  //
    bind<start_sonar>("init", InDefinitionPass::skipped),    //
    bind<&Sensor::stop>("stop", InDefinitionPass::skipped),  //
    signal<new_distances>("newData"));

constexpr auto kEncoder = table<Encoder>(     //
    bind<&Encoder::read>("read"),             //
    bind<&Encoder::read_raw>("readRawData"),  //
    bind<&Encoder::reset>("reset", InDefinitionPass::skipped));

constexpr auto kBattery = table<Battery>(  //
    bind<&Battery::volts>("readVoltage"),  //
    bind<&Battery::read_raw>("readRawDataVoltage"));

bool has_studio_units(Caller& caller) { return conventions_of(caller).units == hal::Units::studio; }

/// The sign for the rate of turn. The simulated gyroscope has Studio's sign, so it is flipped when
/// a program asks for the board's units. The real board's needs no flip.
int rate_sign(hal::ScriptConventions conventions) {
  return conventions.is_studio_model && conventions.units == hal::Units::board ? -1 : 1;
}

std::array<int, 3> numbers_of(const hal::Acceleration& reading,
                              hal::ScriptConventions /*conventions*/) {
  return {reading.axes.x, reading.axes.y, reading.axes.z};
}

std::array<int, 7> numbers_of(const hal::Rotation& reading, hal::ScriptConventions conventions) {
  const hal::Axes& rates = reading.rates;
  const hal::Axes& angles = reading.angles;
  return {rates.x,  rates.y, rate_sign(conventions) * rates.z, pack_stamp(reading.stamp), angles.x,
          angles.y, angles.z};
}

template <class Kind>
auto read_axes(Caller& caller, Kind& device) {
  return numbers_of(device.read(), conventions_of(caller));
}

/// The signal `newData` of the accelerometer or the gyroscope.
template <class Kind>
SharedSignal new_axes(Call& call, Kind& device) {
  return call.own_signal(
      [&device, conventions = conventions_of(call.caller)](script::Signal& signal) {
        while (true) {
          const auto reading = device.next();
          signal.emit(stamped(numbers_of(reading, conventions), reading.stamp));
        }
      });
}

constexpr auto kAccelerometer = table<Accelerometer>(  //
    bind<read_axes<Accelerometer>>("read"),            //
    signal<new_axes<Accelerometer>>("newData"));

std::vector<int> read_raw_rates(Caller& caller, Gyroscope& gyroscope) {
  const hal::Rotation reading = gyroscope.read();
  const int stamp = pack_stamp(reading.stamp);
  if (has_studio_units(caller)) {
    const auto turned =
        std::int64_t{reading.full_turns} * hal::Rotation::kFullTurn + reading.angles.z;
    return {reading.rates.z, static_cast<int>(turned), stamp};
  }
  return {reading.raw.x, reading.raw.y, rate_sign(conventions_of(caller)) * reading.raw.z, stamp};
}

void calibrate(Gyroscope& gyroscope, int length) {
  gyroscope.start_calibration(std::chrono::milliseconds(std::max(length, 0)));
}

bool is_calibrated(Caller& caller, const Gyroscope& gyroscope) {
  charge_poll(caller);
  return conventions_of(caller).is_studio_model || gyroscope.calibration() ||
         ends_polling_loop(caller);
}

std::array<int, 6> get_calibration(const Gyroscope& gyroscope) {
  const auto [bias, gravity] = gyroscope.calibration().value_or(hal::Calibration());
  return {bias.x, bias.y, bias.z, gravity.x, gravity.y, gravity.z};
}

void set_calibration(Gyroscope& gyroscope, const std::vector<int>& values) {
  if (values.size() != 6) {
    throw std::invalid_argument("setCalibrationValues takes the 6 of getCalibrationValues, not " +
                                std::to_string(values.size()));
  }
  gyroscope.set_calibration({{values[0], values[1], values[2]}, {values[3], values[4], values[5]}});
}

script::Data without_arguments(const hal::Calibration& /*calibration*/) { return {}; }

constexpr auto kGyroscope = table<Gyroscope>(                                    //
    bind<read_axes<Gyroscope>>("read"),                                          //
    bind<read_raw_rates>("readRawData"),                                         //
    bind<calibrate>("calibrate", InDefinitionPass::skipped),                     //
    bind<is_calibrated>("isCalibrated"),                                         //
    bind<get_calibration>("getCalibrationValues"),                               //
    bind<set_calibration>("setCalibrationValues", InDefinitionPass::skipped),    //
    signal<&Gyroscope::calibrations, without_arguments>("calibrationFinished"),  //
    signal<new_axes<Gyroscope>>("newData"));

hal::Scan read_scan(Caller& caller, Lidar& lidar) {
  hal::Scan scan = lidar.read();
  if (has_studio_units(caller)) {
    for (int& length : scan) length /= 10;
  }
  return scan;
}

/// Studio repeats each degree's distance through all its slots.
std::vector<int> read_raw_scan(Caller& caller, Lidar& lidar) {
  if (!has_studio_units(caller)) return lidar.read_raw();
  std::vector<int> slots;
  for (const int length : read_scan(caller, lidar)) {
    slots.insert(slots.end(), Lidar::kRawSlots / std::tuple_size_v<hal::Scan>, length);
  }
  return slots;
}

constexpr auto kLidar = table<Lidar>(  //
    bind<read_scan>("read"),           //
    bind<read_raw_scan>("readRaw"));

template <auto Part>
auto read_pulses(PwmCapture& capture) {
  return capture.read().*Part;
}

constexpr auto kPwmCapture = table<PwmCapture>(               //
    bind<read_pulses<&hal::Pulses::frequency>>("frequency"),  //
    bind<read_pulses<&hal::Pulses::duty>>("duty"),            //
    bind<read_pulses<&hal::Pulses::raw_duty>>("dutyRaw"));

}  // namespace

Object get_sensor(Caller& caller, const std::string& port) {
  auto* const sensor = caller.thread().robot().find<Sensor>(port);
  if (sensor == nullptr) return no_device<Sensor>(caller, port);
  return sensor->wiring() == Sensor::Wiring::analog ? wrap(kAnalogSensor, *sensor)
                                                    : wrap(kDigitalSensor, *sensor);
}

Object get_encoder(Caller& caller, const std::string& port) {
  return find_device(caller, kEncoder, port);
}

Object get_pwm_capture(Caller& caller, const std::string& port) {
  return find_device(caller, kPwmCapture, port);
}

Object get_accelerometer(Caller& caller) { return find_device(caller, kAccelerometer); }
Object get_battery(Caller& caller) { return find_device(caller, kBattery); }
Object get_gyroscope(Caller& caller) { return find_device(caller, kGyroscope); }
Object get_lidar(Caller& caller) { return find_device(caller, kLidar); }

}  // namespace sinew::api

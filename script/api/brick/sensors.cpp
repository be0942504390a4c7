// The sensors that need no starting.
#include "api/brick/devices.hpp"

namespace sinew::js {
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

/// Any read starts its pings.
void start_sonar(Sensor& sonar) { sonar.read(); }

void relay_distances(Sensor& sonar, script::Signal& signal) {
  while (true) {
    const int distance = sonar.next();
    signal.emit({distance, sonar.latest_raw(),
                 script::Record{{"mcsec", pack_stamp(now().time_since_epoch())}}});
  }
}

constexpr auto kDigitalSensor = table<Sensor>(     //
    bind<&Sensor::read>("read"),                   //
    bind<&Sensor::read_raw>("readRawData"),        //
    bind<start_sonar>("init", InPass::skipped),    //
    bind<&Sensor::stop>("stop", InPass::skipped),  //
    signal<relay_distances>("newData"));

constexpr auto kEncoder = table<Encoder>(     //
    bind<&Encoder::read>("read"),             //
    bind<&Encoder::read_raw>("readRawData"),  //
    bind<&Encoder::reset>("reset", InPass::skipped));

constexpr auto kBattery = table<Battery>(  //
    bind<&Battery::volts>("readVoltage"),  //
    bind<&Battery::read_raw>("readRawDataVoltage"));

bool has_studio_units(Session& session) {
  return conventions_of(session).units == hal::Units::studio;
}

/// The simulator's gyroscope turns Studio's way. The board's turns the other way already.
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
auto read_axes(Session& session, Kind& device) {
  return numbers_of(device.read(), conventions_of(session));
}

/// A program's state: the signal `newData` of the robot's accelerometer or gyroscope.
template <class Kind>
struct NewData {
  NewData(Kind* device, hal::ScriptConventions conventions)
      : signal(std::make_shared<script::Signal>([device, conventions](script::Signal& self) {
          while (true) {
            const auto reading = device->next();
            self.emit(stamped(numbers_of(reading, conventions), reading.stamp));
          }
        })) {}

  static std::shared_ptr<script::Signal> find(const Call& call) {
    return call.session.shared()
        .state<NewData>(static_cast<Kind*>(call.host.object), conventions_of(call.session))
        .signal;
  }

  std::shared_ptr<script::Signal> signal;
};

constexpr auto kAccelerometer = table<Accelerometer>(  //
    bind<read_axes<Accelerometer>>("read"),            //
    program_signal<NewData<Accelerometer>::find>("newData"));

std::vector<int> read_raw_rates(Session& session, Gyroscope& gyroscope) {
  const hal::Rotation reading = gyroscope.read();
  const int stamp = pack_stamp(reading.stamp);
  if (has_studio_units(session)) {
    const auto turned =
        std::int64_t{reading.full_turns} * hal::Rotation::kFullTurn + reading.angles.z;
    return {reading.rates.z, static_cast<int>(turned), stamp};
  }
  return {reading.raw.x, reading.raw.y, rate_sign(conventions_of(session)) * reading.raw.z, stamp};
}

void calibrate(Gyroscope& gyroscope, int length) {
  gyroscope.start_calibration(std::chrono::milliseconds(std::max(length, 0)));
}

bool is_calibrated(Session& session, const Gyroscope& gyroscope) {
  spend_a_look(session);
  return conventions_of(session).is_studio_model || gyroscope.calibration() ||
         pass_stops_polling(session);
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
    bind<calibrate>("calibrate", InPass::skipped),                               //
    bind<is_calibrated>("isCalibrated"),                                         //
    bind<get_calibration>("getCalibrationValues"),                               //
    bind<set_calibration>("setCalibrationValues", InPass::skipped),              //
    signal<&Gyroscope::calibrations, without_arguments>("calibrationFinished"),  //
    program_signal<NewData<Gyroscope>::find>("newData"));

hal::Scan read_scan(Session& session, Lidar& lidar) {
  hal::Scan scan = lidar.read();
  if (has_studio_units(session)) {
    for (int& length : scan) length /= 10;
  }
  return scan;
}

/// Studio repeats each degree's distance through all its slots.
std::vector<int> read_raw_scan(Session& session, Lidar& lidar) {
  if (!has_studio_units(session)) return lidar.read_raw();
  std::vector<int> slots;
  for (const int length : read_scan(session, lidar)) {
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

Value get_sensor(Session& session, const std::string& port) {
  auto* const sensor = session.thread().robot().find<Sensor>(port);
  if (sensor == nullptr) return no_device<Sensor>(session, port);
  return sensor->wiring() == Sensor::Wiring::analog ? wrap(session, kAnalogSensor, *sensor)
                                                    : wrap(session, kDigitalSensor, *sensor);
}

Value get_encoder(Session& session, const std::string& port) {
  return find_device(session, kEncoder, port);
}

Value get_pwm_capture(Session& session, const std::string& port) {
  return find_device(session, kPwmCapture, port);
}

Value get_accelerometer(Session& session) { return find_device(session, kAccelerometer); }
Value get_battery(Session& session) { return find_device(session, kBattery); }
Value get_gyroscope(Session& session) { return find_device(session, kGyroscope); }
Value get_lidar(Session& session) { return find_device(session, kLidar); }

}  // namespace sinew::js

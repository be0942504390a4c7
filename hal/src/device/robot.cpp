// `mutex_` guards the ports. It is held while devices are told to stop, which never waits, and is
// taken before any device's own. No device is destroyed before the robot: one that configure()
// replaces only stops being active, so references to it stay good.
#include <algorithm>
#include <sinew/hal/robot.hpp>

namespace sinew::hal {

Robot::~Robot() {
  halt();
  while (!devices_.empty()) devices_.pop_back();
}

void Robot::stop() noexcept {
  const std::lock_guard lock(mutex_);
  call_on_all(&Device::stop);
}

void Robot::halt() noexcept {
  const std::lock_guard lock(mutex_);
  halted_ = true;
  call_on_all(&Device::halt);
}

void Robot::wind_down() noexcept {
  const std::lock_guard lock(mutex_);
  halted_ = true;
  call_on_all(&Device::wind_down);
}

void Robot::release() noexcept {
  const std::lock_guard lock(mutex_);
  halted_ = false;
  call_on_all(&Device::release);
}

void Robot::reset() noexcept {
  const std::lock_guard lock(mutex_);
  call_on_all(&Device::halt);
  call_on_all(&Device::stop);
  for (auto& [port, entry] : ports_) entry.active = entry.original;
  first_of_kind_.clear();
  call_on_all(&Device::restore);
  halted_ = false;
  call_on_all(&Device::release);
}

void Robot::call_on_all(void (Device::*call)() noexcept) noexcept {
  for (const bool moving : {true, false}) {
    for (const auto& [port, entry] : ports_) {
      if (entry.active && entry.moves == moving) (entry.device->*call)();
    }
  }
}

void Robot::configure(const std::string& name, const std::string& type) {
  const std::lock_guard one_at_a_time(configuring_);
  std::string port = name;
  {
    const std::lock_guard lock(mutex_);
    const auto alias = aliases_.find(name);
    if (alias != aliases_.end() && !ports_.contains(name)) port = alias->second;
    if (switch_to(port, type)) return;
  }
  std::unique_ptr<Device> device = factory_ ? factory_(port, type) : nullptr;
  if (!device) throw DeviceError("port " + port + " cannot take a \"" + type + "\"");
  const std::lock_guard lock(mutex_);
  add(std::move(device), type, false);
  switch_to(port, type);
}

bool Robot::switch_to(const std::string& port, const std::string& type) noexcept {
  const auto [first, last] = ports_.equal_range(port);
  const auto wanted = std::find_if(first, last, [&](auto& at) { return at.second.type == type; });
  if (wanted == last) return false;
  if (wanted->second.active) return true;
  for (auto at = first; at != last; ++at) {
    if (!std::exchange(at->second.active, false)) continue;
    at->second.device->halt();
    at->second.device->stop();
  }
  wanted->second.active = true;
  first_of_kind_.clear();
  Device& device = *wanted->second.device;
  device.restore();  // reset() skips devices that are not active
  halted_ ? device.halt() : device.release();
  return true;
}

void Robot::attach(std::unique_ptr<Device> device, std::string type) {
  const std::lock_guard lock(mutex_);
  if (ports_.contains(device->port())) {
    throw DeviceError("port " + device->port() + " already has a device");
  }
  add(std::move(device), std::move(type), true);
}

void Robot::attach_beside(std::unique_ptr<Device> device, std::string type) {
  const std::lock_guard lock(mutex_);
  add(std::move(device), std::move(type), true);
}

void Robot::attach_fault(const std::string& port, std::string cause) {
  const std::lock_guard lock(mutex_);
  faults_[port] = std::move(cause);
}

void Robot::attach_alias(std::string alias, std::string port) {
  const std::lock_guard lock(mutex_);
  aliases_[std::move(alias)] = std::move(port);
}

void Robot::add(std::unique_ptr<Device> device, std::string type, bool original) {
  Device& added = *devices_.emplace_back(std::move(device));
  ports_.emplace(added.port(),
                 Entry{&added, std::move(type), is<Actuator>(added), original, original});
  first_of_kind_.clear();
  if (halted_) added.halt();
}

Device* Robot::find(KindTest test, std::optional<std::string_view> port) const {
  const std::lock_guard lock(mutex_);
  if (port) {
    if (Device* const device = find_on(test, *port)) return device;
    const auto alias = aliases_.find(*port);
    return alias != aliases_.end() ? find_on(test, alias->second) : nullptr;
  }
  for (const auto& [kind, device] : first_of_kind_) {
    if (kind == test) return device;
  }
  for (const auto& [name, entry] : ports_) {
    if (entry.active && test(*entry.device))
      return first_of_kind_.emplace_back(test, entry.device).second;
  }
  return nullptr;
}

Device* Robot::find_on(KindTest test, std::string_view port) const {
  for (auto at = ports_.lower_bound(port); at != ports_.end() && at->first == port; ++at) {
    if (at->second.active && test(*at->second.device)) return at->second.device;
  }
  return nullptr;
}

std::vector<Device*> Robot::all(KindTest test) const {
  const std::lock_guard lock(mutex_);
  std::vector<Device*> found;
  for (const auto& [port, entry] : ports_) {
    if (entry.active && test(*entry.device)) found.push_back(entry.device);
  }
  return found;
}

std::string Robot::explain_missing(KindTest test, std::string_view kind,
                                   std::optional<std::string_view> port) const {
  std::string text = "no " + std::string(kind) + " is configured";
  if (port) {
    text += " on port \"" + std::string(*port) + "\"";
    const std::vector<Device*> others = all(test);
    text += others.empty() ? ", or on any other" : "; the " + std::string(kind) + " ports are ";
    for (const Device* const device : others) {
      if (device != others.front()) text += ", ";
      text += device->port();
    }
  }
  const std::lock_guard lock(mutex_);
  for (const auto& [faulty, cause] : faults_) {
    if (!port || faulty == *port) text.append("; port ").append(faulty).append(": ").append(cause);
  }
  return text;
}

}  // namespace sinew::hal

// Connects JavaScript functions to signals, and frees the handlers of unreachable timers.
#include "js/thread/connections.hpp"

namespace sinew::js {
namespace {

/// A sweep takes time in proportion to the memory in use. So one runs only after this many new
/// signals, plus one for each kBytesPerSignal in use, which is several times a timer's size.
constexpr std::size_t kMinBetweenSweeps = 64;
constexpr std::size_t kBytesPerSignal = 8192;

std::pair<const void*, const void*> addresses_of(const Receiver& receiver) noexcept {
  return {receiver.function.address(), receiver.self.address()};
}

}  // namespace

void Connections::add(const std::shared_ptr<script::Signal>& signal, Receiver receiver) {
  const std::size_t allowed = kMinBetweenSweeps + hosts_.engine().quota()->used / kBytesPerSignal;
  if (signals_.size() > left_by_sweep_ + allowed) sweep();
  auto stored = std::make_shared<Receiver>(std::move(receiver));
  const std::uint64_t id = thread_.connect(
      signal, [this, stored](const script::Data& arguments) { handle_(*stored, arguments); });
  signals_[signal].emplace(addresses_of(*stored), Entry{id, stored});
}

bool Connections::remove(const std::shared_ptr<script::Signal>& signal, const Receiver& receiver) {
  const auto found = signals_.find(signal);
  if (found == signals_.end()) return false;
  for (auto [at, end] = found->second.equal_range(addresses_of(receiver)); at != end; ++at) {
    if (!at->second.receiver->self.same_as(receiver.self)) continue;  // it may be no object
    thread_.disconnect(at->second.id);
    found->second.erase(at);
    if (found->second.empty()) signals_.erase(found);
    return true;
  }
  return false;
}

// The stopped timers that no other thread and no message refers to. Only this engine's code could
// start them again.
std::vector<std::weak_ptr<script::Signal>> Connections::idle_signals() const {
  std::vector<std::weak_ptr<script::Signal>> idle;
  const HostObjects::Counts references = hosts_.count_references();
  for (const auto& [signal, receivers] : signals_) {
    const auto own = references.find(signal);
    const std::size_t known = receivers.size() + (own != references.end() ? own->second : 0);
    if (static_cast<std::size_t>(signal.use_count()) == known && signal.lock()->is_idle()) {
      idle.push_back(signal);
    }
  }
  return idle;
}

void Connections::sweep() {
  Engine& engine = hosts_.engine();
  const std::vector<std::weak_ptr<script::Signal>> idle = idle_signals();
  HostObjects::Dependents dependents;
  for (const auto& signal : idle) {
    const Value list = dependents.emplace(signal, engine.make_array()).first->second;
    std::uint32_t length = 0;
    for (const auto& [addresses, entry] : signals_[signal]) {
      list.define(length++, entry.receiver->self);
      list.define(length++, entry.receiver->function);
    }
  }

  // Nothing from here on allocates in the engine, so no error can come while a handler is out of
  // its Receiver.
  for (const auto& signal : idle) {
    for (const auto& [addresses, entry] : signals_[signal]) {
      *entry.receiver = {engine.undefined(), engine.undefined()};
    }
  }
  dependents = hosts_.collect_garbage_with(std::move(dependents));
  for (const auto& signal : idle) {
    const auto kept = dependents.find(signal);
    std::uint32_t next = 0;
    for (const auto& [addresses, entry] : signals_[signal]) {
      if (kept == dependents.end()) {
        thread_.disconnect(entry.id);
      } else {
        *entry.receiver = {kept->second.at(next), kept->second.at(next + 1)};
        next += 2;
      }
    }
    if (kept == dependents.end()) signals_.erase(signal);
  }
  left_by_sweep_ = signals_.size();
}

}  // namespace sinew::js

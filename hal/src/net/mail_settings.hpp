// What a mailbox keeps across restarts, as a line of text: "HULL", or "HULL HOST PORT".
#pragma once

#include <mutex>

#include "serve/port.hpp"

namespace sinew::serve {

/// A robot to join, as a program has named it.
struct Target {
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] std::string to_string() const { return host + " port " + std::to_string(port); }
  auto operator<=>(const Target&) const = default;
};

/// Any thread may call it, and none waits for the disk. Failures are logged.
class MailMemory {
 public:
  struct Facts {
    std::optional<int> hull;
    Target joined;
    bool operator==(const Facts&) const = default;
  };

  /// Reads the file. With an empty `path`, nothing outlasts the process.
  MailMemory(Site& site, std::string path);
  /// Writes the last change.
  ~MailMemory();

  [[nodiscard]] Facts recall() const;
  void remember(Facts facts);

 private:
  void load();
  void save_changes();

  Log& log_;
  const std::string path_;
  mutable std::mutex mutex_;
  Facts facts_;
  Channel<bool> changed_{1};
  Background writer_;
};

}  // namespace sinew::serve

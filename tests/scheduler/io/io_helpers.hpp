// What the tests of I/O share.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>

#include <array>
#include <filesystem>
#include <system_error>

#include "../helpers.hpp"
#include "support/folder.hpp"

namespace sinew::test {

/// The error number that `fn` throws, or 0.
inline int code_of(const std::function<void()>& fn) {
  try {
    fn();
  } catch (const std::system_error& error) {
    return error.code().value();
  }
  return 0;
}

/// What one read gives.
inline std::string some_from(const Descriptor& source) {
  std::array<char, 4096> buffer{};
  return {buffer.data(), source.read(buffer)};
}

inline std::string all_from(const Descriptor& source) {
  std::string text;
  for (std::string part; !(part = some_from(source)).empty();) text += part;
  return text;
}

/// Text in which a lost, repeated or misplaced stretch shows.
inline std::string pattern(std::size_t size) {
  std::string text;
  for (std::size_t i = 0; text.size() < size; ++i) text += std::to_string(i) + ' ';
  text.resize(size);
  return text;
}

inline std::pair<Socket, Socket> tcp_pair() {
  const Listener listener(Address::loopback());
  Socket client = Socket::connect(listener.address());
  return {std::move(client), listener.accept()};
}

/// Writes until no more fits. Returns how much did.
inline std::size_t fill(const Descriptor& sink) {
  const std::string block(4096, 'f');
  std::size_t total = 0;
  while (try_select(on(sink.writing(block), [&](std::size_t count) { total += count; }))) {
  }
  return total;
}

/// Sets the limit on descriptors for a scope, or raises it as far as it goes.
class DescriptorLimit {
 public:
  explicit DescriptorLimit(rlim_t limit = RLIM_INFINITY) {
    getrlimit(RLIMIT_NOFILE, &before_);
    const rlimit changed{limit_ = std::min(limit, before_.rlim_max), before_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &changed);
  }
  DescriptorLimit(const DescriptorLimit&) = delete;
  DescriptorLimit& operator=(const DescriptorLimit&) = delete;
  ~DescriptorLimit() { setrlimit(RLIMIT_NOFILE, &before_); }

  [[nodiscard]] rlim_t get() const { return limit_; }

 private:
  rlimit before_{};
  rlim_t limit_;
};

inline std::ptrdiff_t entries_in(const std::string& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

}  // namespace sinew::test

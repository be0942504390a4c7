// Reading the files that a user supplies.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace sinew::hal {

/// A file cannot be read or makes no sense. The message is "FILE: cause" or "FILE:LINE: cause".
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The file's bytes. Throws InputError if it cannot be read or is longer than `limit_in_mib`.
[[nodiscard]] std::string read_input_file(const std::string& path, std::size_t limit_in_mib);

}  // namespace sinew::hal

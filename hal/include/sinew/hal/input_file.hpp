// Reading and writing the files that a user names.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sinew::hal {

/// A file cannot be read or written, or makes no sense. That includes a drawing library, each of
/// which is loaded at its first use. The message is "FILE: cause" or "FILE:LINE: cause".
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The file's bytes. Throws InputError if it cannot be read or is longer than `limit_in_mib`.
[[nodiscard]] std::string read_input_file(const std::string& path, std::size_t limit_in_mib);

/// Makes or replaces a file. Throws InputError.
void write_output_file(const std::string& path, std::string_view bytes);

}  // namespace sinew::hal

// Base64, in which XML and HTML files carry pictures.
#pragma once

#include <string>
#include <string_view>

namespace sinew::hal {

/// Ignores white space. Throws InputError, which begins with `place`.
[[nodiscard]] std::string from_base64(std::string text, const std::string& place);
[[nodiscard]] std::string to_base64(std::string bytes);

}  // namespace sinew::hal

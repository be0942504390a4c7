// Text as people save it.
#pragma once

#include <string>
#include <string_view>

namespace sinew::js {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// With U+FFFD in place of bad bytes.
[[nodiscard]] std::string valid_utf8(std::string_view bytes);

}  // namespace sinew::js

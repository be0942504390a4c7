// Text as a JSON string, for code that need not compile the JSON library itself.
#pragma once

#include <string>
#include <string_view>

namespace sinew::hal::sim {

/// Any bytes will do. It has no "<", and so cannot end the HTML element that it stands in.
[[nodiscard]] std::string json_text(std::string_view text);

}  // namespace sinew::hal::sim

// Cutting text between characters.
#pragma once

#include <string>
#include <string_view>

namespace sinew::js {

/// At most `limit` bytes from the start of `text`.
[[nodiscard]] std::string_view first_part(std::string_view text, std::size_t limit) noexcept;
/// The same, and an ellipsis if there was more.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t limit);

}  // namespace sinew::js

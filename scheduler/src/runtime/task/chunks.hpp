// Carves task blocks from larger chunks. The allocator would waste a third of each small block on
// aligning it to a cache line.
#pragma once

#include <cstdint>

namespace sinew::detail {

/// Any thread may call these. The first throws std::bad_alloc.
[[nodiscard]] void* carve_block(std::uint8_t size_class);
/// A chunk is freed with its last block.
void return_block(void* block, std::uint8_t size_class) noexcept;
/// While this holds, blocks should be returned and not kept for reuse. Tasks end in any order, so
/// a few kept blocks would hold on to every chunk.
[[nodiscard]] bool has_many_chunks(std::uint8_t size_class) noexcept;

}  // namespace sinew::detail

// All the memory of one engine, so that it can be freed whole in whatever state the engine is.
#pragma once

#include <quickjs.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/allowance.hpp"

namespace sinew::js {

/// Small blocks are cut from chunks and reused by size. Large ones come straight from malloc. For
/// one task at a time.
class Arena {
 public:
  /// For JS_NewRuntime2(), with the arena as its second argument.
  static const JSMallocFunctions kFunctions;

  explicit Arena(std::shared_ptr<Allowance> allowance) noexcept : share_(std::move(allowance)) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  [[nodiscard]] bool can_grow_by(std::size_t size) const noexcept;
  /// Whether the engine has ever asked for more than the allowance had left.
  [[nodiscard]] bool exhausted() const noexcept { return exhausted_; }
  [[nodiscard]] const std::shared_ptr<Allowance>& allowance() const noexcept {
    return share_.allowance();
  }

 private:
  /// Just before each block: its usable size. This also gives the alignment that QuickJS needs.
  using Header = std::uint64_t;

  /// At the start of everything taken from malloc.
  struct alignas(Header) Piece {
    Piece* previous;
    Piece* next;
    std::size_t size = 0;
  };

  /// Objects, shapes and most strings are smaller than this.
  static constexpr std::size_t kLargestSmall = 512;
  /// A fresh engine fills a few chunks, and wastes at most one.
  static constexpr std::size_t kChunkSize = std::size_t{16} << 10;

  static bool has_room(const JSMallocState& state, std::size_t more) noexcept;
  static void* allocate(JSMallocState* state, std::size_t size) noexcept;
  static void release(JSMallocState* state, void* block) noexcept;
  static void* resize(JSMallocState* state, void* block, std::size_t size) noexcept;
  static std::size_t size_of(const void* block) noexcept;

  [[nodiscard]] bool can_hold(std::size_t more) const noexcept;
  void* take_small(std::size_t size) noexcept;
  /// Like realloc, for memory that the destructor frees.
  void* resize_piece(void* memory, std::size_t size) noexcept;
  void free_piece(void* memory) noexcept;

  Share share_;
  bool exhausted_ = false;
  Piece pieces_{&pieces_, &pieces_};
  std::byte* unused_ = nullptr;  // the rest of the newest chunk
  std::size_t unused_size_ = 0;
  std::array<void*, kLargestSmall / sizeof(Header) + 1> free_{};  // lists, linked through blocks
};

}  // namespace sinew::js

// All the memory of one engine, so that it can be freed whole in whatever state the engine is.
//
// QuickJS does not survive the failure of every allocation, so those that it makes for itself never
// fail. Past the allowance they still succeed, and the arena's owner is told to end the program.
// If they reach a *ceiling* well above the allowance first, the owner leaves the engine for good.
#pragma once

#include <quickjs.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "api/memory_quota.hpp"

namespace sinew::js {

/// Small blocks are cut from chunks and reused by size. Large ones come straight from malloc. For
/// one task at a time.
class Arena {
 public:
  /// For JS_NewRuntime2(), with the arena as its second argument.
  static const JSMallocFunctions kFunctions;

  enum class Excess : std::uint8_t { over_allowance, over_ceiling };
  /// Is called in the middle of an allocation, which goes ahead if it returns. It may jump out.
  using Alarm = std::function<void(Excess)>;

  Arena(std::shared_ptr<Allowance> allowance, Alarm alarm) noexcept
      : share_(std::move(allowance)), alarm_(std::move(alarm)) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  [[nodiscard]] bool can_grow_by(std::size_t size) const noexcept;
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

  static void* allocate(JSMallocState* state, std::size_t size) noexcept;
  static void release(JSMallocState* state, void* block) noexcept;
  static void* resize(JSMallocState* state, void* block, std::size_t size) noexcept;
  static std::size_t size_of(const void* block) noexcept;

  [[nodiscard]] bool can_hold(std::size_t more) const noexcept;
  [[nodiscard]] std::size_t ceiling() const noexcept;
  /// For so much more than the allowance has room for.
  void raise_alarm(std::size_t more) const noexcept;
  /// Counts `more` against the allowance, and gives the block from `take(arena)`.
  template <class Take>
  static void* supply(const JSMallocState& state, std::size_t more, Take take) noexcept;
  /// Like malloc and realloc, for a rounded size. They give null only if the system does.
  [[gnu::always_inline]] inline void* take(JSMallocState& state, std::size_t size) noexcept;
  void* retake(JSMallocState& state, void* block, std::size_t size) noexcept;
  void* take_small(std::size_t size) noexcept;
  /// Like realloc, for memory that the destructor frees.
  void* resize_piece(void* memory, std::size_t size) noexcept;
  void free_piece(void* memory) noexcept;

  Share share_;
  Alarm alarm_;
  Piece pieces_{&pieces_, &pieces_};
  std::byte* unused_ = nullptr;  // the rest of the newest chunk
  std::size_t unused_size_ = 0;
  std::array<void*, kLargestSmall / sizeof(Header) + 1> free_{};  // lists, linked through blocks
};

}  // namespace sinew::js

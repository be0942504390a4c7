// The variables of the shared library that holds the code under check. Putting them back makes each
// execution a new process, and exchanging the thread-local ones makes Relacy's fibers threads.
#pragma once

#include <link.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "engine/relacy.hpp"

namespace model {

class Image {
 public:
  /// Remembers the present state of the library that has this function.
  void capture(void (*function)()) {
    base_ = reinterpret_cast<std::uintptr_t>(function);
    dl_iterate_phdr([](dl_phdr_info* library, std::size_t,
                       void* self) { return static_cast<Image*>(self)->examine(*library) ? 1 : 0; },
                    this);
    first_globals_.assign(globals_.begin(), globals_.end());
    first_locals_.assign(locals_.begin(), locals_.end());
    for (Saved& saved : saved_) saved.locals = first_locals_;
  }

  void restore() noexcept {
    std::ranges::copy(first_globals_, globals_.begin());
    std::ranges::copy(first_locals_, locals_.begin());
    for (Saved& saved : saved_) std::ranges::copy(first_locals_, saved.locals.begin());
    resident_ = 0;
  }

  void switch_to(rl::thread_id_t thread) noexcept {
    const auto index = static_cast<std::size_t>(thread);
    if (index == resident_) return;
    std::ranges::copy(locals_, saved_[resident_].locals.begin());
    std::ranges::copy(saved_[index].locals, locals_.begin());
    saved_[resident_].error_number = std::exchange(*error_number_, saved_[index].error_number);
    resident_ = index;
  }

  [[nodiscard]] bool is_thread_local(const void* address) const noexcept {
    return address == error_number_ ||
           (address >= locals_.data() && address < locals_.data() + locals_.size());
  }
  /// What addr2line knows a place in the code by. It is the same in every run.
  [[nodiscard]] std::uintptr_t offset_of(const void* code) const noexcept {
    return reinterpret_cast<std::uintptr_t>(code) - base_;
  }

 private:
  struct Saved {
    std::vector<char> locals;
    int error_number = 0;
  };

  bool examine(const dl_phdr_info& library) noexcept {
    const std::span segments(library.dlpi_phdr, library.dlpi_phnum);
    const auto holds_function = [&](const ElfW(Phdr) & segment) {
      return base_ - (library.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    };
    if (std::ranges::none_of(segments, holds_function)) return false;
    base_ = library.dlpi_addr;
    for (const ElfW(Phdr) & segment : segments) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      char* const start = reinterpret_cast<char*>(base_ + segment.p_vaddr);
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
        globals_ = {start, segment.p_memsz};
      } else if (segment.p_type == PT_TLS) {
        locals_ = {static_cast<char*>(library.dlpi_tls_data), segment.p_memsz};
      }
    }
    return true;
  }

  std::uintptr_t base_ = 0;
  std::span<char> globals_;
  std::span<char> locals_;
  int* error_number_ = &errno;
  std::vector<char> first_globals_;
  std::vector<char> first_locals_;
  std::array<Saved, kThreads> saved_;
  std::size_t resident_ = 0;  // whose thread-local variables are in place
};

inline Image image;

}  // namespace model

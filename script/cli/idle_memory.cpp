// Finds the read-only segments with dl_iterate_phdr(), which keeps libraries from being unloaded
// meanwhile, and gives them to madvise().
#include "cli/idle_memory.hpp"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <span>

// NOLINTBEGIN(performance-no-int-to-ptr): ELF's addresses are numbers

namespace sinew::cli {
namespace {

/// The idle server stays well under this once it has shrunk, so it shrinks only after some work.
constexpr std::size_t kMostResident = 7'000'000;

std::size_t page_size() noexcept { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::size_t resident_bytes() {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * page_size();
}

/// The loader has written to the code of such a library, and those changes would be lost.
bool has_text_relocations(const dl_phdr_info& library, std::span<const ElfW(Phdr)> segments) {
  const auto dynamic = std::ranges::find(segments, ElfW(Word){PT_DYNAMIC}, &ElfW(Phdr)::p_type);
  if (dynamic == segments.end()) return false;
  const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(library.dlpi_addr + dynamic->p_vaddr);
  while (entry->d_tag != DT_NULL && entry->d_tag != DT_TEXTREL) ++entry;
  return entry->d_tag == DT_TEXTREL;
}

int unmap_code(dl_phdr_info* library, std::size_t /*size*/, void* /*context*/) {
  const std::span segments(library->dlpi_phdr, library->dlpi_phnum);
  if (has_text_relocations(*library, segments)) return 0;
  const std::uintptr_t page_mask = -page_size();
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    // The last page may be shared with the writable segment that follows.
    const std::uintptr_t start = library->dlpi_addr + segment.p_vaddr;
    const std::uintptr_t first = start & page_mask;
    const std::uintptr_t end = (start + segment.p_memsz) & page_mask;
    madvise(reinterpret_cast<void*>(first), end - first, MADV_DONTNEED);
  }
  return 0;
}

}  // namespace

void release_idle_memory() {
  if (resident_bytes() <= kMostResident) return;
  malloc_trim(0);
  dl_iterate_phdr(unmap_code, nullptr);
}

}  // namespace sinew::cli

// NOLINTEND(performance-no-int-to-ptr)

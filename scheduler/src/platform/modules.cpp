#include "platform/modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <sinew/coro/thread_local.hpp>
#include <span>
#include <string_view>

// An ELF note, by which a plug-in sees that the executable has Sinew even if it exports nothing.
// The fields are the sizes of the name and of the contents, a type, and the name.
asm(R"(
  .pushsection .note.sinew, "a", %note
  .balign 4
  .long 6, 0, 1
  .asciz "Sinew"
  .balign 4
  .popsection
)");

/// The dynamic linker binds this name to one copy wherever it binds Sinew's other names to it.
extern "C" const char sinew_runtime;
const char sinew_runtime = 0;

namespace sinew::detail {
namespace {

using Segment = ElfW(Phdr);

/// Calls `visit(info, segments)` on each module, the executable first, until it returns true.
template <class Visit>
void find_module(Visit visit) noexcept {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* context) -> int {
        return (*static_cast<Visit*>(context))(*info, std::span(info->dlpi_phdr, info->dlpi_phnum));
      },
      &visit);
}

Module describe(const dl_phdr_info& info, std::span<const Segment> segments) noexcept {
  Module module{.begin = UINTPTR_MAX};
  for (const Segment& segment : segments) {
    const std::uintptr_t begin = info.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_TLS) module.tls_bytes = segment.p_memsz;
    if (segment.p_type != PT_LOAD) continue;
    module.begin = std::min(module.begin, begin);
    module.end = std::max<std::uintptr_t>(module.end, begin + segment.p_memsz);
  }
  return module;
}

/// Not instrumented, since a sanitizer may have poisoned the padding among the notes.
[[gnu::no_sanitize_address]] bool has_sinew_note(const dl_phdr_info& info,
                                                 const Segment& segment) noexcept {
  if (segment.p_type != PT_NOTE) return false;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers
  const auto* const notes = reinterpret_cast<const char*>(info.dlpi_addr + segment.p_vaddr);
  return std::string_view(notes, segment.p_memsz).find("Sinew") != std::string_view::npos;
}

/// The names of the symbols that the module imports and exports, each ended by a null.
std::string_view dynamic_names(const dl_phdr_info& info,
                               std::span<const Segment> segments) noexcept {
  const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &Segment::p_type);
  if (dynamic == segments.end()) return {};
  std::uintptr_t names = 0;
  std::size_t size = 0;
  // NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers
  const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(info.dlpi_addr + dynamic->p_vaddr);
  for (; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
  }
  if (names < info.dlpi_addr) names += info.dlpi_addr;  // it is relocated only if it is writable
  return {reinterpret_cast<const char*>(names), size};
  // NOLINTEND(performance-no-int-to-ptr)
}

[[gnu::constructor(coro::kLoadFirst)]] void look_for_other_runtime() {
  const void* volatile const own = &sinew_runtime;  // volatile, so that it is the bound address
  const void* const exported = dlsym(RTLD_DEFAULT, "sinew_runtime");
  if (exported == nullptr) dlerror();  // NOLINT(concurrency-mt-unsafe): clears this thread's
  is_second_runtime = exported != nullptr && exported != own;
  find_module([&](const dl_phdr_info& executable, std::span<const Segment> segments) {
    const auto is_note = [&](const Segment& segment) {
      return has_sinew_note(executable, segment);
    };
    if (std::ranges::any_of(segments, is_note) && !describe(executable, segments).contains(own)) {
      is_second_runtime = true;
    }
    return true;
  });
}

}  // namespace

constinit bool is_second_runtime = false;

Module module_at(const void* address) noexcept {
  Module found;
  find_module([&](const dl_phdr_info& info, std::span<const Segment> segments) {
    const Module module = describe(info, segments);
    if (module.contains(address)) found = module;
    return module.contains(address);
  });
  return found;
}

std::size_t total_tls_bytes() noexcept {
  std::size_t total = 0;
  find_module([&](const dl_phdr_info& /*info*/, std::span<const Segment> segments) {
    for (const Segment& segment : segments) {
      if (segment.p_type == PT_TLS) total += segment.p_memsz + segment.p_align;
    }
    return false;
  });
  return total;
}

bool is_imported(const char* name) noexcept {
  const void* const definition = dlsym(RTLD_NEXT, name);
  bool found = false;
  find_module([&](const dl_phdr_info& info, std::span<const Segment> segments) {
    found = !describe(info, segments).contains(definition) &&
            dynamic_names(info, segments).find(name) != std::string_view::npos;
    return found;
  });
  return found;
}

bool has_own_thread_locals(const void* address) noexcept {
  const Module module = module_at(address);
  std::size_t sinews = 0;
  for (const coro::CountedThreadLocal& variable : coro::counted_thread_locals()) {
    if (module.contains(variable.module)) sinews += variable.size;
  }
  return module.tls_bytes > sinews;
}

}  // namespace sinew::detail

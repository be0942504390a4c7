#include "diagnostics/symbols.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <mutex>
#include <span>

#include "diagnostics/names.hpp"

#ifdef SINEW_BACKTRACE_HEADER
#include SINEW_BACKTRACE_HEADER
#endif

namespace sinew::detail {
namespace {

void* as_pointer(std::uintptr_t address) noexcept {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

#ifdef SINEW_BACKTRACE_HEADER

void ignore_error(void* /*context*/, const char* /*message*/, int /*number*/) {}

backtrace_state* symboliser() noexcept {
  static constinit std::once_flag once;
  static constinit backtrace_state* state = nullptr;
  std::call_once(once, [] { state = backtrace_create_state(nullptr, 1, ignore_error, nullptr); });
  return state;
}

const char* in_symbol_table(std::uintptr_t address) noexcept {
  const auto keep = [](void* found, std::uintptr_t /*address*/, const char* name,
                       std::uintptr_t /*start*/,
                       std::uintptr_t /*size*/) { *static_cast<const char**>(found) = name; };
  const char* found = nullptr;
  if (symboliser() != nullptr)
    backtrace_syminfo(symboliser(), address, keep, ignore_error, static_cast<void*>(&found));
  return found;
}

std::vector<Frame> in_debug_information(std::uintptr_t address) {
  const auto keep = [](void* found, std::uintptr_t /*address*/, const char* file, int line,
                       const char* function) {
    static_cast<std::vector<Frame>*>(found)->push_back(
        {function != nullptr ? symbol_name(function) : "", file != nullptr ? file : "", line});
    return 0;
  };
  std::vector<Frame> found;
  if (symboliser() != nullptr) backtrace_pcinfo(symboliser(), address, keep, ignore_error, &found);
  return found;
}

#else

const char* in_symbol_table(std::uintptr_t /*address*/) noexcept { return nullptr; }
std::vector<Frame> in_debug_information(std::uintptr_t /*address*/) { return {}; }

#endif

/// `file+0x1234`, from which addr2line can find the line.
std::string place_in_file(std::uintptr_t address) {
  Dl_info object{};
  if (dladdr(as_pointer(address), &object) == 0) return hexadecimal(as_pointer(address));
  const std::string_view path = object.dli_fname;
  return std::string(path.substr(path.rfind('/') + 1)) + '+' +
         hexadecimal(as_pointer(address - reinterpret_cast<std::uintptr_t>(object.dli_fbase)));
}

}  // namespace

std::string symbol_at(std::uintptr_t address) {
  if (const char* const name = in_symbol_table(address)) return name;
  Dl_info exported{};
  const bool found = dladdr(as_pointer(address), &exported) != 0 && exported.dli_sname != nullptr;
  return found ? exported.dli_sname : "";
}

std::vector<Frame> frames_at(std::uintptr_t address) {
  std::vector<Frame> frames = in_debug_information(address);
  if (frames.empty()) frames.emplace_back();
  // Debug information leaves the scopes out of a local function's name.
  const std::string symbol = symbol_at(address);
  if (!symbol.empty()) frames.back().function = symbol_name(symbol);
  if (symbol.find(".part.") != std::string::npos) frames.back().is_split_off = true;
  for (Frame& frame : frames) {
    if (frame.function.empty()) frame.function = place_in_file(address);
  }
  return frames;
}

std::optional<std::string_view> constant_text_at(const char* address) noexcept {
  struct Search {
    const char* address;
    std::optional<std::string_view> text;
  } search{address, std::nullopt};
  const auto look_in = [](dl_phdr_info* object, std::size_t /*size*/, void* context) {
    Search& sought = *static_cast<Search*>(context);
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const std::uintptr_t offset =
          reinterpret_cast<std::uintptr_t>(sought.address) - object->dlpi_addr - segment.p_vaddr;
      if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R ||
          offset >= segment.p_memsz)
        continue;
      sought.text.emplace(sought.address, strnlen(sought.address, segment.p_memsz - offset));
    }
    return sought.text ? 1 : 0;
  };
  dl_iterate_phdr(look_in, &search);
  return search.text;
}

}  // namespace sinew::detail

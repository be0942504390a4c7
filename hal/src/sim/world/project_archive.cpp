// A project is a zip, which minizip reads, or else a stream of members. Each of those is a block
// with its name in UTF-16, and a block with its size and then its zlib data. A block begins with
// its length, and numbers are big-endian and 32 bits long.
#include "sim/world/project_archive.hpp"

#include <minizip/unzip.h>
#include <zlib.h>

#include <array>
#include <boost/endian/conversion.hpp>
#include <cstdio>
#include <memory>
#include <sinew/hal/text.hpp>
#include <sinew/hal/text_file.hpp>

#include "graphics/shared_library.hpp"

namespace sinew::hal::sim {
namespace {

constexpr SharedLibrary kMinizip{"libminizip.so.1", "minizip to read a Studio project"};
SINEW_IMPORT(kMinizip, fill_fopen64_filefunc);
SINEW_IMPORT(kMinizip, unzClose);
SINEW_IMPORT(kMinizip, unzCloseCurrentFile);
SINEW_IMPORT(kMinizip, unzGetCurrentFileInfo64);
SINEW_IMPORT(kMinizip, unzGoToFirstFile);
SINEW_IMPORT(kMinizip, unzGoToNextFile);
SINEW_IMPORT(kMinizip, unzOpen2_64);
SINEW_IMPORT(kMinizip, unzOpenCurrentFile);
SINEW_IMPORT(kMinizip, unzReadCurrentFile);

constexpr SharedLibrary kZlib{"libz.so.1", "zlib to read a Studio project"};
SINEW_IMPORT(kZlib, uncompress);

/// Each block of a diagram is two members, and Studio's largest example has a thousand.
constexpr std::size_t kMostMembers = 100'000;
constexpr std::size_t kLongestMemberName = 1024;

class Unpacker {
 public:
  Unpacker(const std::string& file, std::size_t limit_in_mib,
           const std::function<bool(std::string_view)>& is_wanted)
      : file_(file), limit_in_mib_(limit_in_mib), is_wanted_(is_wanted) {}

  void read_zip(std::string_view bytes) {
    zlib_filefunc64_def functions{};
    fill_fopen64_filefunc(&functions);
    functions.zopen64_file = [](void* /*opaque*/, const void* source, int /*mode*/) -> void* {
      const auto* const memory = static_cast<const std::string_view*>(source);
      return fmemopen(const_cast<char*>(memory->data()), memory->size(), "rb");
    };
    const std::unique_ptr<void, decltype(unzClose)&> zip(unzOpen2_64(&bytes, &functions), unzClose);
    check(zip != nullptr);
    int status = unzGoToFirstFile(zip.get());
    for (; status == UNZ_OK; status = unzGoToNextFile(zip.get())) read_zip_member(zip.get());
    check(status == UNZ_END_OF_LIST_OF_FILE);
  }

  void read_stream(std::string_view bytes) {
    const Encoding utf16("UTF-16BE");
    do {
      const std::string_view name = take_block(bytes);
      std::string_view data = take_block(bytes);
      check(name.starts_with(std::string_view("\0/", 2)) && name.size() <= 2 * kLongestMemberName);
      std::string decoded = decode_text(name.substr(2), utf16).text;
      if (!is_wanted(decoded)) continue;
      uLongf size = take_length(data);
      std::string& member = make_room(std::move(decoded), size);
      if (size == 0) continue;
      check(uncompress(reinterpret_cast<Bytef*>(member.data()), &size,
                       reinterpret_cast<const Bytef*>(data.data()), data.size()) == Z_OK &&
            size == member.size());
    } while (!bytes.empty());
  }

  std::map<std::string, std::string> members;

 private:
  void read_zip_member(unzFile zip) {
    unz_file_info64 info{};
    std::array<char, kLongestMemberName + 1> name{};
    check(unzGetCurrentFileInfo64(zip, &info, name.data(), kLongestMemberName, nullptr, 0, nullptr,
                                  0) == UNZ_OK);
    const std::string_view inner = trim_start(name.data(), "/");
    if (!is_wanted(inner)) return;
    std::string& member = make_room(std::string(inner), info.uncompressed_size);
    const auto size = static_cast<unsigned>(member.size());
    // Closing a member that has been read to its end compares its checksum.
    check(unzOpenCurrentFile(zip) == UNZ_OK &&
          unzReadCurrentFile(zip, member.data(), size) == static_cast<int>(size) &&
          unzCloseCurrentFile(zip) == UNZ_OK);
  }

  std::uint32_t take_length(std::string_view& bytes) const {
    check(bytes.size() >= 4);
    const auto* const digits = reinterpret_cast<const unsigned char*>(bytes.data());
    bytes.remove_prefix(4);
    return boost::endian::load_big_u32(digits);
  }

  std::string_view take_block(std::string_view& bytes) const {
    const std::size_t length = take_length(bytes);
    check(length <= bytes.size());
    const std::string_view block = bytes.substr(0, length);
    bytes.remove_prefix(length);
    return block;
  }

  bool is_wanted(std::string_view name) {
    if (++count_ > kMostMembers) {
      throw InputError(file_ + ": the project has more than the limit of 100,000 members");
    }
    return is_wanted_(name);
  }

  /// No more than `size` bytes are ever unpacked, whatever the data would give.
  std::string& make_room(std::string name, std::uint64_t size) {
    if (size > (limit_in_mib_ << 20) - unpacked_) {
      throw InputError(file_ + ": unpacked, the project is larger than the limit of " +
                       std::to_string(limit_in_mib_) + " MiB");
    }
    unpacked_ += static_cast<std::size_t>(size);
    return members[std::move(name)] = std::string(static_cast<std::size_t>(size), '\0');
  }

  void check(bool is_sound) const {
    if (is_sound) return;
    throw InputError(file_ + ": this is not a TRIK Studio project, or it is damaged; save it " +
                     "again from Studio");
  }

  const std::string& file_;
  const std::size_t limit_in_mib_;
  const std::function<bool(std::string_view)>& is_wanted_;
  std::size_t count_ = 0;
  std::size_t unpacked_ = 0;
};

}  // namespace

std::map<std::string, std::string> unpack_project(
    std::string_view bytes, const std::string& file, std::size_t limit_in_mib,
    const std::function<bool(std::string_view name)>& is_wanted) {
  Unpacker unpacker(file, limit_in_mib, is_wanted);
  bytes.starts_with("PK") ? unpacker.read_zip(bytes) : unpacker.read_stream(bytes);
  return std::move(unpacker.members);
}

}  // namespace sinew::hal::sim

// The base of device nodes that send records unasked, such as input events, GPIO edges and IIO
// samples.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <sinew/descriptor.hpp>
#include <sinew/hal/bus/device_file.hpp>
#include <span>
#include <vector>

namespace sinew::hal {

/// The part of a RecordSource that does not depend on the type of its records.
class RecordSourceBase {
 public:
  RecordSourceBase(const RecordSourceBase&) = delete;
  RecordSourceBase& operator=(const RecordSourceBase&) = delete;

 protected:
  explicit RecordSourceBase(DeviceFile file) : path_(file.path()), descriptor_(file.release()) {}
  ~RecordSourceBase() = default;

  [[nodiscard]] const Descriptor& descriptor() const noexcept { return descriptor_; }
  /// The next `size` bytes, valid until the next call. Empty if they have not all arrived yet.
  std::span<const std::uint8_t> take_bytes(std::size_t size);
  [[noreturn]] void fail(std::string_view what, int error) const;

 private:
  std::string path_;
  Descriptor descriptor_;
  std::vector<std::uint8_t> record_;
  std::size_t filled_ = 0;
};

/// Waits through the scheduler's reactor, with no thread. A read that loses or times out consumes
/// nothing. For one task at a time. A read throws std::system_error, which names the node, if that
/// has failed or been unplugged.
template <class Record>
class RecordSource : public RecordSourceBase {
 public:
  class [[nodiscard]] Reading final : public DescriptorOperation {
   public:
    explicit Reading(RecordSource& source) noexcept
        : DescriptorOperation(source.descriptor(), Direction::read), source_(&source) {}

    Record result() {
      check("read from");
      if (!record_) std::rethrow_exception(failure_);
      return std::move(*record_);
    }

   private:
    bool perform(int /*number*/) override {
      try {
        record_ = source_->take();
      } catch (...) {
        failure_ = std::current_exception();
      }
      return record_ || failure_;
    }

    RecordSource* source_;
    std::optional<Record> record_;
    std::exception_ptr failure_;
  };

  Record read() { return wait(reading()); }
  Reading reading() noexcept { return Reading(*this); }

 protected:
  using RecordSourceBase::RecordSourceBase;
  ~RecordSource() = default;

 private:
  /// Reads one record without blocking. It may return nothing only after the node has given EAGAIN.
  virtual std::optional<Record> take() = 0;
};

}  // namespace sinew::hal

// Writes a Trace, in Chrome's Trace Event format.
//
// A trace has two groups of rows. A processor's row shows the tasks that it ran, and a task's row
// shows its waits, nested in its activities. A *slice* is one bar in a row. Slices are written as
// they begin and end, so memory is needed only for the tasks that are alive.
#include <fcntl.h>

#include <cinttypes>
#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <sinew/task.hpp>
#include <sinew/task_listener.hpp>
#include <sinew/trace.hpp>
#include <thread>
#include <unordered_map>

#include "diagnostics/error_report.hpp"
#include "platform/unique_fd.hpp"

namespace sinew {
namespace {

/// The format groups rows by process id, so each group has a made-up one.
constexpr int kProcessors = 1;
constexpr int kTasks = 2;
constexpr std::size_t kBufferSize = 64 << 10;

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

class Trace::Recorder final : public TaskListener {
 public:
  Recorder(const std::string& path, std::uint64_t limit)
      : path_(path),
        file_(detail::or_cannot(open(detail::c_string(path),
                                     O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_LARGEFILE, 0666),
                                "write ", path)),
        limit_(limit) {
    buffer_ = R"([{"ph":"M","pid":1,"name":"process_name","args":{"name":"processors"}},)"
              "\n"
              R"({"ph":"M","pid":2,"name":"process_name","args":{"name":"tasks"}})";
    listening_.emplace(*this);
  }

  bool finish() {
    if (!listening_) return !is_full_;
    listening_.reset();
    if (writer_ != getpid()) return false;
    for (auto& [id, row] : rows_) close_all(id, row);
    buffer_ += "]\n";
    flush();
    if (close(file_.release()) != 0 && error_ == 0) error_ = errno;
    if (error_ != 0) detail::cannot(error_, "write ", path_);
    return !is_full_;
  }

 private:
  struct Row {
    std::string name;  // as JSON
    /// The row of the processor that is running the task, or 0.
    std::uint64_t running_on = 0;
    bool is_waiting = false;
    /// How many of its activities are open.
    int activities = 0;
  };

  void on_resume(const TaskInfo& task, std::size_t processor) override {
    if (!has_room()) return;
    const auto [entry, is_new] = rows_.try_emplace(task.id());
    Row& row = entry->second;
    if (is_new) {
      const std::string call = task.call();
      row.name = json_string(task.name().empty() ? call : task.name());
      name_row(kTasks, task.id(),
               task.name().empty() ? call : std::string(task.name()) + ": " + call);
    }
    if (std::exchange(row.is_waiting, false)) end(kTasks, task.id());
    // By thread, since every scheduler counts its processors from 0.
    const auto [thread, is_first] =
        threads_.try_emplace(std::this_thread::get_id(), threads_.size() + 1);
    if (is_first) name_row(kProcessors, thread->second, "processor " + std::to_string(processor));
    begin(kProcessors, row.running_on = thread->second, row.name);
  }

  void on_suspend(const TaskInfo& task, std::string_view wait) override {
    Row* const row = row_of(task);
    if (row == nullptr) return;
    if (row->running_on != 0) end(kProcessors, std::exchange(row->running_on, 0));
    row->is_waiting = !wait.empty();
    if (row->is_waiting) begin(kTasks, task.id(), json_string("waiting " + std::string(wait)));
  }

  void on_end(const TaskInfo& task) override {
    if (Row* const row = row_of(task)) close_all(task.id(), *row);
    if (!is_full_) rows_.erase(task.id());
  }

  void on_activity(const TaskInfo& task, std::string_view what) override {
    if (rows_.count(task.id()) == 0) on_resume(task, current_processor().value_or(0));
    Row* const row = row_of(task);
    if (row == nullptr) return;
    ++row->activities;
    begin(kTasks, task.id(), json_string(what));
  }

  void on_activity_end(const TaskInfo& task) override {
    Row* const row = row_of(task);
    if (row == nullptr || row->activities == 0) return;
    --row->activities;
    end(kTasks, task.id());
  }

  Row* row_of(const TaskInfo& task) {
    const auto entry = rows_.find(task.id());
    return has_room() && entry != rows_.end() ? &entry->second : nullptr;
  }

  /// Whether the size limit allows more events. Also reads the clock, for the events that follow.
  bool has_room() {
    if (is_full_) return false;
    time_ = now();
    if (buffer_.size() >= kBufferSize) flush();
    is_full_ = written_ + buffer_.size() >= limit_;
    if (is_full_) event("i", kTasks, 0, R"(,"s":"g","name":"the trace reached its size limit")");
    return !is_full_;
  }

  void close_all(std::uint64_t id, Row& row) {
    if (row.running_on != 0) end(kProcessors, row.running_on);
    for (int open = row.activities + (row.is_waiting ? 1 : 0); open > 0; --open) end(kTasks, id);
  }

  void name_row(int group, std::uint64_t row, std::string_view name) {
    event("M", group, row, R"(,"name":"thread_name","args":{"name":)" + json_string(name) + '}');
  }
  void begin(int group, std::uint64_t row, const std::string& name) {
    event("B", group, row, R"(,"name":)" + name);
  }
  void end(int group, std::uint64_t row) { event("E", group, row, ""); }

  void event(const char* phase, int group, std::uint64_t row, std::string_view rest) {
    const std::int64_t nanoseconds = time_.time_since_epoch().count();
    std::array<char, 128> head{};
    const int length = std::snprintf(
        head.data(), head.size(),
        ",\n{\"ph\":\"%s\",\"pid\":%d,\"tid\":%" PRIu64 ",\"ts\":%" PRId64 ".%03d", phase, group,
        row, nanoseconds / 1000, static_cast<int>(std::abs(nanoseconds % 1000)));
    buffer_.append(head.data(), static_cast<std::size_t>(length)).append(rest) += '}';
  }

  /// The buffer holds only whole events, so the file can be opened even if the process dies.
  void flush() {
    for (std::string_view left = buffer_; !left.empty() && error_ == 0;) {
      const ssize_t count = write(file_.get(), left.data(), left.size());
      if (count < 0 && errno != EINTR) error_ = errno;
      left.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
    written_ += buffer_.size();
    buffer_.clear();
  }

  std::string path_;
  detail::UniqueFd file_;
  std::uint64_t limit_;
  std::uint64_t written_ = 0;
  /// The process that owns the file. The child of a fork must not finish it.
  pid_t writer_ = getpid();
  /// The errno of the first write that failed.
  int error_ = 0;
  bool is_full_ = false;
  TimePoint time_;
  std::string buffer_;
  std::unordered_map<std::uint64_t, Row> rows_;
  std::map<std::thread::id, std::uint64_t> threads_;
  std::optional<Listening> listening_;
};

Trace::Trace(const std::string& path, std::uint64_t limit)
    : recorder_(std::make_unique<Recorder>(path, limit)) {}

Trace::~Trace() {
  try {
    finish();
  } catch (const std::exception& error) {
    detail::report(error.what());
  }
}

bool Trace::finish() { return recorder_->finish(); }

}  // namespace sinew

// A log shipper. Handlers send lines to one task, which gathers them and passes a batch to the
// uploaders when it is full or a tick comes.

#include <atomic>
#include <sinew/channel.hpp>
#include <sinew/scope.hpp>
#include <sinew/select.hpp>
#include <sinew/sleep.hpp>
#include <string>
#include <utility>

#include "apps.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr Count kHandlers = 200;
constexpr int kUploaders = 4;
constexpr std::size_t kLinesInBatch = 500;

using Batch = std::vector<std::string>;

void gather(sinew::Channel<std::string>& lines, sinew::Channel<Batch>& batches) {
  Batch batch;
  const auto flush = [&] {
    if (!batch.empty()) batches.send(std::exchange(batch, {}));
  };
  sinew::Ticker ticker(1ms);
  for (bool open = true; open;) {
    sinew::select(sinew::on(lines.receiving(),
                            [&](std::optional<std::string> line) {
                              open = line.has_value();
                              if (line) batch.push_back(std::move(*line));
                              if (!line || batch.size() == kLinesInBatch) flush();
                            }),
                  sinew::on(ticker.ticking(), flush));
  }
  batches.close();
}

Count upload(sinew::Channel<Batch>& batches) {
  Count sum = 0;
  for (const Batch& batch : batches) {
    std::string body;
    for (const std::string& line : batch) body += line;
    sum += sum_of_bytes(body);
    sinew::sleep_for(200us);
  }
  return sum;
}

Count handle_requests(Count handler, Count requests, sinew::Channel<std::string>& lines) {
  Count sum = 0;
  for (Count request = 0; request < requests; ++request) {
    compute_nanoseconds(500);
    std::string line = "level=info handler=" + std::to_string(handler) +
                       " request=" + std::to_string(request) + " status=200\n";
    sum += sum_of_bytes(line);
    lines.send(std::move(line));
  }
  return sum;
}

}  // namespace

double app_batcher(Count lines) {
  const auto start = Clock::now();
  sinew::Channel<std::string> log(1024);
  sinew::Channel<Batch> batches(kUploaders);
  std::atomic<Count> logged = 0;
  std::atomic<Count> uploaded = 0;
  sinew::Scope shipper;
  shipper.go([&] { gather(log, batches); });
  for (int i = 0; i < kUploaders; ++i) shipper.go([&] { uploaded += upload(batches); });
  sinew::Scope handlers;
  for (Count handler = 0; handler < kHandlers; ++handler) {
    handlers.go([&, handler] { logged += handle_requests(handler, lines / kHandlers, log); });
  }
  handlers.join();
  log.close();
  shipper.join();
  check(logged > 0 && uploaded == logged, "a line was lost");
  return each(nanoseconds_since(start), lines);
}

}  // namespace bench

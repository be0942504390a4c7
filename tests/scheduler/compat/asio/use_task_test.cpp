#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <sinew/asio.hpp>
#include <sinew/async.hpp>

#include "scheduler/io/io_helpers.hpp"

namespace sinew::test {
namespace {

using asio::use_task;

/// An asynchronous call whose initiation is `start(handler)`.
template <class Signature, class Start>
auto async_call(Start start, asio::UseTask token = use_task) {
  return boost::asio::async_initiate<asio::UseTask, Signature>(std::move(start), token);
}

/// One of Asio's own sockets, and its peer.
struct AsioSocket {
  AsioSocket() {
    auto [ours, theirs] = Socket::pair();
    socket.assign({}, ours.release());
    peer = std::move(theirs);
  }

  boost::asio::local::stream_protocol::socket socket{asio::executor()};
  Socket peer;
  std::string room = "....";
};

TASK_TEST(UseTask, ManyTasksAndThreadsWaitAtOnce) {
  in_tasks_and_threads(20, [](int) {
    const TimePoint start = now();
    boost::asio::steady_timer timer(sinew::asio::executor(), 1ms);
    timer.async_wait(sinew::asio::use_task);
    EXPECT_GE(now() - start, 1ms);
  });
}

TASK_TEST(UseTask, WorksInAStacklessTaskAndTimesOutThere) {
  const auto nap = [](Duration length) -> Async<> {
    co_await yielding();
    boost::asio::steady_timer timer(asio::executor(), length);
    timer.async_wait(use_task.cancel_with([&] { timer.cancel(); }));
  };
  const Task<bool> task = spawn([&]() -> Async<bool> {
    co_await nap(1ms);
    co_return co_await within(1ms, nap(1h));
  });
  EXPECT_FALSE(task.join());
}

TASK_TEST(UseTask, ReturnsTheResultOfAComposedCallOrItsError) {
  AsioSocket ends;
  const auto read = [&](auto token) {
    return boost::asio::async_read(ends.socket, boost::asio::buffer(ends.room), token);
  };
  const Task<> writer = spawn([&] {
    for (const char* part : {"ab", "cd", "e"}) ends.peer.write(part), yield();
    ends.peer.close();
  });
  EXPECT_EQ(read(use_task), 4U);
  EXPECT_EQ(ends.room, "abcd");
  boost::system::error_code error;
  EXPECT_EQ(read(boost::asio::redirect_error(use_task, error)), 1U);
  EXPECT_EQ(error, boost::asio::error::eof);
  ends.socket.close();
  EXPECT_THROW(read(use_task), boost::system::system_error);
  writer.join();
}

TASK_TEST(UseTask, PassesOnSeveralValuesAndExceptions) {
  const auto [number, text] = async_call<void(std::unique_ptr<int>, const std::string&)>(
      [](auto handler) { handler(std::make_unique<int>(7), "seven"); });
  EXPECT_EQ(*number, 7);
  EXPECT_EQ(text, "seven");
  const auto failure = std::make_exception_ptr(std::runtime_error("from the handler"));
  using Signature = void(std::exception_ptr);
  EXPECT_EQ(error_of([&] { async_call<Signature>([&](auto handler) { handler(failure); }); }),
            "from the handler");
  EXPECT_EQ(error_of([] { async_call<Signature>([](auto) { fail_with("from the start"); }); }),
            "from the start");
  EXPECT_CONTAINS(error_of([] { async_call<Signature>([](auto) {}); }), "without being called");
}

TASK_TEST(UseTask, RunsOnTheProgramsOwnContext) {
  boost::asio::io_context context;
  boost::asio::steady_timer keeps_running(context, 1h);
  keeps_running.async_wait([](boost::system::error_code) {});
  const PlainThread thread([&] { context.run(); });
  EXPECT_TRUE(async_call<void(bool)>(
      [&](auto handler) { handler(context.get_executor().running_in_this_thread()); },
      use_task.on(context.get_executor())));
  context.stop();
}

TASK_TEST(UseTask, ATimeoutCancelsTheCallAsCancelWithSays) {
  AsioSocket ends;
  const auto token = use_task.cancel_with([&] { ends.socket.cancel(); });
  const auto read = [&] {
    return boost::asio::async_read(ends.socket, boost::asio::buffer(ends.room), token);
  };
  for (int round = 0; round < 20; ++round) EXPECT_FALSE(with_timeout(round * 50us, read));
  ends.peer.write("abcd");
  EXPECT_EQ(read(), 4U);
}

TASK_TEST(UseTask, ATimeoutCancelsACallWithPerOperationCancellation) {
  if (BOOST_VERSION < 107700) GTEST_SKIP() << "that came with Boost 1.77";
  boost::asio::steady_timer timer(asio::executor(), 1h);
  EXPECT_FALSE(with_timeout(1ms, [&] { timer.async_wait(use_task); }));
  boost::system::error_code error;
  EXPECT_FALSE(
      with_timeout(1ms, [&] { timer.async_wait(boost::asio::redirect_error(use_task, error)); }));
}

/// A call that only ends when the test says so, whatever it is asked.
struct StubbornCall {
  int run() {
    return async_call<void(boost::system::error_code, int)>(
        [this](auto handler) {
          const auto kept = std::make_shared<decltype(handler)>(std::move(handler));
          finish.set_value([kept](boost::system::error_code error) {
            boost::asio::post(kept->get_executor(), [=] { (*kept)(error, 7); });
          });
        },
        use_task.cancel_with([this] { asked_to_end.set_value(); }));
  }

  Promise<std::function<void(boost::system::error_code)>> finish;
  Promise<> asked_to_end;
};

TASK_TEST(UseTask, ACancelledTaskAwaitsTheCallAndLosesNoResult) {
  for (const bool succeeds : {true, false}) {
    StubbornCall call;
    const Task<int> task = spawn([&] { return call.run(); });
    const auto& finish = call.finish.get();
    task.cancel();
    call.asked_to_end.get();
    EXPECT_FALSE(task.done());
    if (succeeds) {
      finish({});
      EXPECT_EQ(task.join(), 7);
    } else {
      finish(boost::asio::error::operation_aborted);
      EXPECT_THROW(task.join(), TaskCancelled);
    }
  }
}

TASK_TEST(UseTask, AChildsErrorEndsTheCallFirst) {
  StubbornCall call;
  const Task<> finisher = spawn([&] { call.asked_to_end.get(), call.finish.get()({}); });
  Scope scope;
  scope.go([&] { call.finish.get(), fail_with("the child"); });
  EXPECT_EQ(error_of([&] { call.run(); }), "the child");
  EXPECT_TRUE(call.asked_to_end.ready());
  EXPECT_THROW(scope.join(), std::runtime_error);
  finisher.join();
}

TASK_TEST(UseTask, ACancelledTaskStartsNoCall) {
  run_cancelled([] {
    bool started = false;
    EXPECT_TRUE(throws<Cancelled>([&] { async_call<void()>([&](auto) { started = true; }); }));
    EXPECT_FALSE(started);
  });
}

}  // namespace
}  // namespace sinew::test

// An Asio executor for programs that run no io_context of their own.
#pragma once

#include <boost/asio/thread_pool.hpp>
#include <utility>  // Boost 1.74's awaitable.hpp, which programs may include next, lacks it

namespace sinew::asio {

using Executor = boost::asio::thread_pool::executor_type;

/// Runs handlers one at a time on an OS thread, which the first call starts. The thread sleeps
/// while it has no work, and lasts until the process ends. It does not exist in the child of a
/// fork.
inline Executor executor() {
  // Never destroyed, so that static I/O objects and tasks that unwind at exit can still use it.
  static auto* const pool = new boost::asio::thread_pool(1);
  return pool->get_executor();
}

}  // namespace sinew::asio

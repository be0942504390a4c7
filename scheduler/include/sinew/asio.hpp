// Boost.Asio, and the libraries that are built on it, as plain blocking code in a task. Link
// sinew::asio. docs/cpp/services.md is the guide.
#pragma once

#include <sinew/asio/executor.hpp>
#include <sinew/asio/stream.hpp>
#include <sinew/asio/use_task.hpp>

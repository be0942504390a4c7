// The whole scheduler, but for main.hpp and testing.hpp.
#pragma once

#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/channel.hpp>
#include <sinew/clock.hpp>
#include <sinew/condition_variable.hpp>
#include <sinew/errors.hpp>
#include <sinew/event.hpp>
#include <sinew/hosted.hpp>
#include <sinew/mutex.hpp>
#include <sinew/options.hpp>
#include <sinew/promise.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/scope.hpp>
#include <sinew/select.hpp>
#include <sinew/semaphore.hpp>
#include <sinew/shared_mutex.hpp>
#include <sinew/signals.hpp>
#include <sinew/slab.hpp>
#include <sinew/sleep.hpp>
#include <sinew/task.hpp>
#include <sinew/task_local.hpp>
#include <sinew/timer.hpp>
#include <sinew/wait_group.hpp>

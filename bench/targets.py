"""What each row is held to. Every figure is a cost, so lower is better."""

from dataclasses import dataclass

PEERS = ("Go", "Fiber", "TBB", "Asio", "QtScript", "Threads", "Floor")
# The floor is a bound, not a library that one could choose.
RIVALS = [side for side in PEERS if side != "Floor"]


@dataclass(frozen=True)
class Target:
    """Ours is at most `limit` times the figure of `side` in `row`, which is by default the same
    row. With no side, `limit` is absolute. With `memory`, the figures are MiB at the peak."""

    text: str
    limit: float
    side: str | None = None
    row: str | None = None
    memory: bool = False


def in_row(row: str | None) -> str:
    return f" in {row.split('/')[0]}" if row else ""


def faster(factor: float, side: str, row: str | None = None) -> Target:
    return Target(f"{factor:g} × {side}'s speed{in_row(row)}", 1 / factor, side, row)


def at_most(factor: float, side: str, row: str | None = None) -> Target:
    return Target(f"≤ {factor:g} × {side}{in_row(row)}", factor, side, row)


def within(limit: float, unit: str) -> Target:
    return Target(f"≤ {limit:g} {unit}", limit)


def scales(workload: str) -> Target:
    return Target("1.9 × its speed on 1", 1 / 1.9, "Sinew", f"{workload}/1")


def near_stackful(workload: str) -> Target:
    return Target("≤ 1.5 × stackful", 1.5, "Sinew", f"{workload}/1")


SMALL = Target("≤ 16 MiB", 16, memory=True)
PROMPT = Target("≤ 10 ms", 10)

TARGETS: dict[str, list[Target]] = {
    "yield2/1": [at_most(1.3, "Floor")],
    "yield1k/1": [at_most(1.6, "Floor")],
    "yield1k/2": [at_most(0.85, "Floor")],
    "yield_sites/1": [faster(2, "Fiber")],
    "yield_wrapped/1": [at_most(1.3, "Floor", "yield2/1")],
    "spawn/1": [faster(9, "Go")],
    "spawn/2": [faster(4, "Go")],
    "skynet_wait_group/2": [faster(4, "Go"), Target("≤ Go's memory", 1, "Go", memory=True)],
    "parked_deep/2": [within(6, "kB")],
    "parked/1": [Target("≤ 4,500 bytes", 4500)],
    "parallel_flat/2": [scales("parallel_flat")],
    "parallel_tree/2": [scales("parallel_tree")],
    "pingpong/1": [faster(7.5, "Go")],
    "pingpong/2": [faster(4, "Go")],
    "pingpong_wrapped/1": [faster(7.5, "Go")],
    "pingpong_strings/1": [faster(7.5, "Go")],
    "pingpong_static/1": [faster(7.5, "Go")],
    "pingpong_beside_crowd/1": [Target("≤ 2 × alone", 2, "Sinew", "pingpong/1")],
    "pingpong_after_crowd/1": [Target("≤ 2 × alone", 2, "Sinew", "pingpong/1")],
    "mpmc/1": [faster(2, "Fiber")],
    "mpmc_wrapped/1": [faster(2, "Fiber", "mpmc/1")],
    "mpmc_strings/1": [faster(2, "Fiber")],
    "mpmc_static/1": [faster(2, "Fiber", "mpmc/1")],
    "mpmc_apart/2": [at_most(1, "Go")],
    "mpmc/2": [faster(2, "Go")],
    "mutex/1": [faster(2, "Go")],
    "mutex_wrapped/1": [faster(2, "Go")],
    "mutex_static/1": [faster(2, "Go")],
    "mutex/2": [faster(2, "Go")],
    "loaded_pingpong/2": [at_most(1, "Go")],
    "loaded_mpmc/2": [at_most(1, "Go")],
    "loaded_mutex/2": [at_most(1, "Go")],
    "select2/1": [faster(2, "Go")],
    "select8/1": [faster(2, "Go")],
    "select2_buffered/1": [faster(2, "Go")],
    "select8_buffered/1": [faster(2, "Go")],
    "sleep/1": [at_most(0.5, "Fiber")],
    "period/1": [at_most(0.4, "Fiber")],
    "ticker_busy/1": [Target("≤ 2 × idle", 2, "Sinew", "ticker_idle/1")],
    "handoff/2": [at_most(1, "Go")],
    "foreign/1": [at_most(1, "Floor")],
    "foreign/2": [at_most(1, "Floor")],
    "stuck_task/1": [PROMPT],
    "stuck_timer/1": [PROMPT],
    "sleeper/2": [at_most(1, "Go")],
    "sleeper_p99/2": [at_most(1, "Go")],
    "rwlocks/2": [at_most(1, "Go")],
    "hedge/1": [at_most(1, "Go")],
    "hedge/2": [at_most(1, "Go")],
    "fan_out/2": [faster(4, "Go")],
    "phases/2": [at_most(1, "Go")],
    "phases_parallel/2": [at_most(1, "Go", "phases/2")],
    "echo/1": [faster(1.7, "Go"), faster(1.1, "Go")],
    "echo/2": [faster(1.7, "Go"), faster(1.1, "Go")],
    "stackless_parked/1": [within(400, "bytes")],
    "stackless_pingpong/1": [near_stackful("pingpong"), faster(2, "Asio")],
    "stackless_spawn/1": [near_stackful("spawn"), faster(2, "Asio")],
}

for processors in (1, 2):
    TARGETS |= {
        f"fib/{processors}": [faster(2, "TBB")],
        f"fib_parallel/{processors}": [faster(7, "TBB")],
        f"skynet/{processors}": [
            faster(1.3, "TBB"), faster(18, "Go", f"skynet_wait_group/{processors}"), SMALL],
        f"skynet_parallel/{processors}": [faster(5, "TBB")],
        f"queens/{processors}": [at_most(1, "TBB")],
    }
TARGETS["queens_parallel/2"] = [Target("1.7 × serial speed", 1 / 1.7, "Sinew", "queens_serial/1")]

# The rows that bench_libtask repeats through task.h, bench_hook through hooked calls, and
# bench_sharedlib with shared libraries; and what the original row is called beside each.
BASELINES = {"libtask": "C++", "hook": "C++", "sharedlib": "Static"}
INTERFACES: dict[str, list[str]] = {
    "libtask": [
        f"{workload}/1"
        for workload in "yield2 yield1k spawn pingpong mpmc mutex select2 select8 echo".split()
    ],
    "hook": ["echo/1", "echo/2", "echo_single/1", "condition/1", "naps/1", "period/1"],
    "sharedlib": [
        f"{workload}/1" for workload in "yield2 yield1k spawn pingpong mpmc mutex select2".split()
    ],
}
TARGETS |= {
    f"{interface}_{row}": [at_most(1.5, BASELINES[interface])]
    for interface, rows in INTERFACES.items()
    for row in rows
}
TARGETS["hook_condition/1"] = [faster(10, "Threads")]

TARGETS |= {
    f"{workload}/{processors}": [at_most(1, "Go")]
    for workload in ("http", "http_p99", "https", "https_p99", "app_batcher", "app_build",
                     "app_cache", "app_chat", "app_crawler")
    for processors in (1, 2)
}

# TRIK's runtime is not packaged, so these cannot be ratios to it.
TARGETS |= {
    "script_launch/1": [within(8, "ms")],
    "script_launch_peak/1": [within(10, "MiB")],
    "script_thread/1": [within(200, "µs")],
    "script_message/1": [within(0.5, "µs")],
    "script_waiting/1": [within(150, "KiB")],
    "script_sensor/1": [within(0.7, "µs")],
    "script_wait_load/1": [within(3, "%")],
    "script_wait_late/1": [within(100, "µs")],
    "script_control/1": [Target("1,000 × real time", 1)],
    "script_maze_range/1": [Target("1,000 × real time", 1)],
    "script_maze_lidar/1": [Target("1,000 × real time", 1)],
    "script_grade/1": [within(30, "s")],
    "script_stop_motors/1": [within(1, "ms")],
    "script_stop_ready/1": [within(10, "ms")],
}

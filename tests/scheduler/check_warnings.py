"""Checks that forgetting `co_await` is a warning, with no warning options given.

The arguments are the compiler and its include folders.
"""

import re
import subprocess
import sys

FORGOTTEN = """
    work()
    within(second, work())
    within(second, after(second))
    shielded(work())
    shielded(after(second))
    yielding()
    selecting(on(after(second), work))
    selecting_any({})
    joined(some<Scope>())
    scoped([](Scope&) { return work(); })
    after(second)
    at(now())
    readable(0)
    writable(0)
    Socket::connecting(some<Address>())
    some<BufferedReader>().reading(some<Buffer>())
    some<BufferedReader>().reading_exactly(1)
    some<BufferedReader>().reading_line()
    some<Channel<int>>().receiving()
    some<Channel<int>>().sending(1)
    some<Channel<std::string>>().sending(std::string())
    some<Channel<std::string>>().sending(std::ref(some<std::string>()))
    some<ConditionVariable>().waiting(some<std::unique_lock<Mutex>>())
    some<ConnectionPool<int>>().acquiring()
    some<DatagramSocket>().receiving_from(some<Buffer>())
    some<DatagramSocket>().sending_to("", some<Address>())
    some<Descriptor>().readable()
    some<Descriptor>().reading(some<Buffer>())
    some<Descriptor>().writable()
    some<Descriptor>().writing("")
    some<Event>().waiting()
    some<Listener>().accepting()
    some<Mutex>().locking()
    some<Process>().waiting()
    some<Promise<int>>().getting()
    some<Scope>().joining()
    some<Selector>().waiting()
    some<Semaphore>().acquiring()
    some<SharedMutex>().locking()
    some<SharedMutex>().locking_shared()
    some<SignalSet>().receiving()
    some<Slab>().allocating()
    some<Task<int>>().ending()
    some<Task<int>>().joining()
    some<Ticker>().ticking()
    some<WaitGroup>().waiting()
""".strip().splitlines()

PROGRAM = """
#include <sinew/async.hpp>
#include <sinew/connection_pool.hpp>
#include <sinew/sinew.hpp>
using namespace sinew;
template <class T> T& some();
Async<> work();
Async<> forget(Duration second) {
  co_await work();
#line 1 "forgotten"
"""


def main() -> None:
    source = PROGRAM + "".join(f"{statement};\n" for statement in FORGOTTEN) + "}\n"
    command = [*sys.argv[1:], "-std=c++20", "-fsyntax-only", "-x", "c++", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stderr)
    warned = re.findall(r"^forgotten:(\d+):.*-Wunused-result", result.stderr, re.MULTILINE)
    silent = [text for line, text in enumerate(FORGOTTEN, start=1) if str(line) not in warned]
    if silent:
        sys.exit("no warning for:\n" + "\n".join(silent))


if __name__ == "__main__":
    main()

"""Shows Sinew's tasks in gdb, in a live process or a core file. It needs no debug information.

    source /usr/local/share/sinew/sinew-gdb.py
    sinew tasks
    sinew backtrace 12
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import gdb
from gdb.unwinder import Unwinder, register_unwinder

PRIORITIES = 256
# What to show for operations whose classes are internal, and would mean nothing to a user.
PRIVATE_WAITS = {
    "sinew::(anonymous namespace)::SleepingAhead": "a sleep",
    "sinew::hook::(anonymous namespace)::DeadlineOrCancellation": "a sleep",
    "sinew::detail::(anonymous namespace)::Calling": "a blocking call",
    "sinew::detail::AwaitingEnd": "sinew::Task::ending",
    "sinew::libtask::Blocking": "a call of task.h",
}


def word_size() -> int:
    return gdb.lookup_type("void").pointer().sizeof


def number(address: int, size: int | None = None) -> int:
    memory = gdb.selected_inferior().read_memory(address, size or word_size())
    return int.from_bytes(memory.tobytes(), "little")


def text(address: int) -> str:
    pointer = gdb.Value(address).cast(gdb.lookup_type("char").pointer())
    return pointer.string("utf-8", "backslashreplace")


def address_of(symbol: str) -> int:
    try:
        return int(gdb.parse_and_eval(f"(unsigned long) &{symbol}"))
    except gdb.error as error:
        raise gdb.GdbError("this program has no Sinew in it, or has been stripped") from error


def symbol_at(address: int) -> str:
    found = gdb.execute(f"info symbol {address}", to_string=True)
    return hex(address) if found.startswith("No symbol") else found.split(" in section ")[0]


def type_in(address: int) -> str:
    """The type that a result of type_text() names."""
    return text(address).partition("T = ")[2].removesuffix("]")


def plain_name(name: str) -> str:
    """A function's name without its parameters and template arguments, as in a dump."""
    # GCC's symbol for a coroutine's body holds that of the coroutine, in the type of its frame.
    if inner := re.match(r".*[\d:](_Z[\w$]+)\.Frame", name):
        name = inner[1]
    if name.startswith("_Z"):
        try:
            name = gdb.execute(f"demangle -l c++ -- {name.partition('.')[0]}", to_string=True)
        except gdb.error:
            return name
    name = name.replace("(anonymous namespace)::", "").replace("::operator()", "")
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)| const\b| ?\[[^]]*]", "", name)) != name:
        name = shorter
    return re.sub(r"\{lambda#\d+}|\$_\d+", "lambda", name).split()[-1]


def links(head: int) -> Iterator[int]:
    """The links of a circular list. One that is being changed may not lead back to its head.

    Nor does that of a run queue in rotation, so this stops at any link that it has seen.
    """
    seen = {head, 0}
    while (head := number(head)) not in seen:
        seen.add(head)
        yield head


@dataclass
class Thread:
    """The thread of a processor. A host's has no id, but its pthread_t is known."""

    id: int
    handle: int


@dataclass
class Task:
    address: int
    layout: dict[str, int]
    thread: Thread | None = None  # the one that is running it

    def field(self, name: str, size: int | None = None) -> int:
        return number(self.address + self.layout[name], size)

    def of_type(self, name: str, size: int | None = None) -> int:
        return number(self.field("type") + self.layout[name], size)

    @property
    def id(self) -> int:
        return self.field("id", 8)

    @property
    def name(self) -> str:
        start = self.address + self.of_type("record_size") + self.of_type("snapshot_size", 2)
        return text(start) if self.field("named", 1) else ""

    def value(self, type_text: int, kind: int, address: int, size: int) -> str:
        """The callable or one argument, from the bytes that were recorded of it."""
        data = gdb.selected_inferior().read_memory(address, size).tobytes() if size else b""
        bits = int.from_bytes(data, "little", signed=kind == self.layout["signed"])
        if kind in (self.layout["signed"], self.layout["unsigned"]):
            return f"{type_in(type_text)}({bits})" if type_text else str(bits)
        if kind == self.layout["boolean"]:
            return "true" if bits else "false"
        if kind == self.layout["character"]:
            return repr(chr(bits))
        if kind == self.layout["real"] and size <= 8:
            return f"{struct.unpack('<f' if size == 4 else '<d', data)[0]:g}"
        if kind in (self.layout["pointer"], self.layout["c_string"]):
            return hex(bits)
        if kind == self.layout["function"]:
            return plain_name(symbol_at(bits))
        if kind == self.layout["text"]:
            was_cut, length = divmod(data[0], self.layout["text_was_cut"])
            return repr(data[1 : 1 + length].decode("utf-8", "replace")) + "..." * was_cut
        return f"<{type_in(type_text)}>" if type_text else "..."

    @property
    def call(self) -> str:
        values, address = [], self.address + self.of_type("record_size")
        for index in range(self.of_type("part_count", 2)):
            shape = self.of_type("parts") + index * 2 * word_size()
            kind, size = number(shape + word_size(), 1), number(shape + word_size() + 1, 1)
            values.append(self.value(number(shape), kind, address, size))
            address += size
        function = values[0][1:-1] if values[0].startswith("<") else values[0]
        return f"{function}({', '.join(values[1:])})"

    @property
    def has_stack(self) -> bool:
        return self.field("registers") != self.layout["needs_stack"]

    @property
    def is_paused(self) -> bool:
        """Whether it is a stackless task that has begun, and has given its stack up."""
        return not self.has_stack and self.field("frame") != 0

    @property
    def state(self) -> str:
        if self.thread is not None:
            return "running"
        if not self.field("waiting", 1):
            return "ready" if self.has_stack or self.is_paused else "ready, not yet begun"
        if not (operation := self.field("winner")):
            return "waiting in a select"
        table = symbol_at(number(operation)).removeprefix("vtable for ")
        known = (words for name, words in PRIVATE_WAITS.items() if table.startswith(name))
        return f"waiting in {next(known, table.rpartition(' + ')[0] or table)}"

    def __str__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        priority = self.field("priority", 1)
        kind = "; stackless" if self.is_paused else ""
        return f"task {self.id}{name}: {self.call}; {self.state}; priority {priority}{kind}"


def all_tasks() -> list[Task]:
    pairs = (pair.split("=") for pair in text(address_of("sinew_layout")).split())
    layout = {name: int(value) for name, value in pairs}
    if not layout:
        raise gdb.GdbError("no scheduler has been started")
    threads: dict[int, Thread | None] = {}
    for link in links(address_of("sinew_processors")):
        processor = link - layout["registry_entry"]
        for each in links(processor + layout["tasks"]):
            threads.setdefault(each - layout["in_registry"])
        for level in range(PRIORITIES):
            for each in links(processor + layout["levels"] + level * 2 * word_size()):
                threads.setdefault(each - layout["in_queue"])
        if current := number(processor + layout["current"]):
            threads[current] = Thread(
                number(processor + layout["thread_id"], 4), number(processor + layout["thread"])
            )
    tasks = (Task(address, layout, thread) for address, thread in threads.items())
    return sorted(tasks, key=lambda task: task.id)


@dataclass
class FrameId:
    sp: gdb.Value
    pc: gdb.Value


class ParkedTaskUnwinder(Unwinder):
    """Makes a parked task seem the caller of the innermost frame, so that gdb unwinds its stack.

    Setting the registers would be simpler, but that is impossible in a core file.
    """

    def __init__(self) -> None:
        super().__init__("sinew")
        self.registers: dict[str, int] = {}

    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        if not self.registers or frame.level() != 0:
            return None
        pc = frame.read_register("pc")
        # Below every real frame, or gdb would take the stack for a corrupt one.
        info = frame.create_unwind_info(FrameId(gdb.Value(1).cast(pc.type), pc))
        for name, value in self.registers.items():
            info.add_saved_register(name, gdb.Value(value).cast(frame.read_register(name).type))
        return info


def saved_registers(stack: int) -> dict[str, int]:
    """The registers that a switch pushed on a parked task's stack.

    What precedes them depends on Boost's version, but a return address in sinew_jump follows them.
    """
    if "x86-64" not in gdb.selected_inferior().architecture().name():
        raise gdb.GdbError("a parked task's backtrace is available only on x86-64")
    names = ["r12", "r13", "r14", "r15", "rbx", "rbp"]
    words = [number(stack + 8 * index) for index in range(12)]
    jump = address_of("sinew_jump")
    for index in range(len(names), len(words) - 1):
        if jump <= words[index] < jump + 64:
            registers = dict(zip(names, words[index - len(names) : index]))
            return {**registers, "rip": words[index + 1], "rsp": stack + 8 * (index + 2)}
    raise gdb.GdbError("the task is in the middle of a switch")


def source_of(place: gdb.Symtab_and_line) -> str:
    return f" at {place.symtab.filename}:{place.line}" if place.symtab else ""


def print_frames(frame: gdb.Frame | None) -> None:
    level = 0
    while frame is not None and "sinew::detail::run_tasks" not in (frame.name() or ""):
        print(f"#{level:<2} {frame.name() or hex(frame.pc())}{source_of(frame.find_sal())}")
        frame, level = frame.older(), level + 1


def print_parked(task: Task) -> None:
    if not task.has_stack:
        raise gdb.GdbError(f"task {task.id} has not begun")
    if not (stack := task.field("registers")):
        raise gdb.GdbError(f"task {task.id} is in the middle of a switch")
    if stack == task.layout["needs_guard"]:
        stack = number(task.field("stack") + task.layout["saved_registers"])
    UNWINDER.registers = saved_registers(stack)
    gdb.invalidate_cached_frames()
    try:
        frame = gdb.newest_frame()
        while frame.type() == gdb.INLINE_FRAME:
            frame = frame.older()
        print_frames(frame.older())
    finally:
        UNWINDER.registers = {}
        gdb.invalidate_cached_frames()


def print_coroutines(task: Task) -> None:
    """Follows FrameHeader::caller(): see sinew/detail/frame.hpp."""
    frame, level = task.field("frame"), 0
    while frame:
        code = number(frame)
        name = plain_name(symbol_at(code))
        if not name.startswith(("sinew::detail::", "_ZN5sinew6detail")):
            print(f"#{level:<2} {name}{source_of(gdb.find_pc_line(code))}")
            level += 1
        frame = number(frame + 2 * word_size()) & ~(word_size() - 1)


def is_selected(thread: Thread) -> bool:
    if thread.id:
        return gdb.selected_thread().ptid[1] == thread.id
    # glibc keeps a thread's pthread_t in the register that finds its thread-local data. Only a
    # hosted task is sure to leave that register alone.
    return int(gdb.newest_frame().read_register("fs_base")) == thread.handle


def print_running(running_on: Thread) -> None:
    selected = gdb.selected_thread()
    try:
        for thread in gdb.selected_inferior().threads():
            thread.switch()
            if is_selected(running_on):
                print_frames(gdb.newest_frame())
    finally:
        selected.switch()


class Sinew(gdb.Command):
    """Shows the tasks of Sinew's schedulers."""

    def __init__(self) -> None:
        super().__init__("sinew", gdb.COMMAND_STACK, prefix=True)


class Tasks(gdb.Command):
    """Lists every task: its id, name, function, arguments, state and priority."""

    def __init__(self) -> None:
        super().__init__("sinew tasks", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_terminal: bool) -> None:
        for task in all_tasks():
            print(task)


class Backtrace(gdb.Command):
    """Prints a task's backtrace, or its chain of coroutines. Usage: sinew backtrace ID"""

    def __init__(self) -> None:
        super().__init__("sinew backtrace", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_terminal: bool) -> None:
        task = next((task for task in all_tasks() if str(task.id) == argument.strip()), None)
        if task is None:
            raise gdb.GdbError(f"no task has the id '{argument}': see `sinew tasks`")
        print(task)
        if task.thread is not None:
            print_running(task.thread)
        elif task.is_paused:
            print_coroutines(task)
        else:
            print_parked(task)


UNWINDER = ParkedTaskUnwinder()
register_unwinder(None, UNWINDER, replace=True)
Sinew()
Tasks()
Backtrace()

"""One run of one side."""

import subprocess
from dataclasses import dataclass

# The slowest run takes some ten seconds, so one that takes this long has hung.
TIME_LIMIT_SECONDS = 90


class RunFailed(Exception):
    pass


@dataclass(frozen=True)
class Sample:
    value: float
    peak_mib: float = 0
    turns: tuple[float, ...] = ()
    seconds: float = 0  # that the whole run took


def output_of(*words: object) -> str:
    command = list(map(str, words))
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIME_LIMIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RunFailed(str(error)) from error
    if result.returncode != 0:
        reason = result.stderr.strip().splitlines()[-1:]
        raise RunFailed(": ".join([f"`{' '.join(command)}` gave {result.returncode}", *reason]))
    return result.stdout

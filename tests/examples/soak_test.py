"""The HTTPS example's memory over a million requests. `./dev soak` runs this."""

import os
import re
import unittest
from pathlib import Path

from programs import ServiceTest, until

ROUNDS, REQUESTS = 10, 100_000
# Two bytes for each request. The least that malloc() can leak is 32.
MOST_GROWTH_KIB = 2048


class Soak(ServiceTest):
    def resident_kib_after_load(self) -> int:
        self.wrk(REQUESTS)
        until(lambda: self.sockets_of_clients() == 0)
        status = Path(f"/proc/{self.service.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1])

    def test_memory_stays_flat(self) -> None:
        # Otherwise each thread's arena grows by some megabytes when it first serves every client.
        os.environ["MALLOC_ARENA_MAX"] = "1"
        self.start_service()
        warm = self.resident_kib_after_load()
        print(f"resident after a warm-up of {REQUESTS:,} requests: {warm:,} KiB")
        for done in range(1, ROUNDS + 1):
            resident = self.resident_kib_after_load()
            print(f"after {done * REQUESTS:,} more: {resident:,} KiB", flush=True)
            self.assertLess(resident - warm, MOST_GROWTH_KIB)
        self.assertEqual(self.stop_service(), "")


if __name__ == "__main__":
    unittest.main()

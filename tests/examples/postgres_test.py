"""The PostgreSQL example against a server of its own, which has only a Unix socket."""

import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from programs import EXAMPLES, ProgramTest, output_of

POSTGRES = Path(os.environ["POSTGRES"]).resolve()


class Pool(ProgramTest):
    def test_queries_that_time_out_do_not_stay_in_the_server(self) -> None:
        owner = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(self.folder, "nobody")
            owner["user"] = "nobody"
        output_of(POSTGRES.with_name("initdb"), "--no-sync", "--no-locale", "--auth=trust",
                  "--username=test", "data", **owner)
        server = self.start(POSTGRES, "-D", "data", "-h", "", "-k", self.folder, "-F",
                            stdout=subprocess.DEVNULL, **owner)
        self.addCleanup(server.communicate)
        self.addCleanup(server.send_signal, signal.SIGQUIT)  # which also ends its children
        next(line for line in server.stderr if "ready to accept" in line)

        self.assertEqual(
            output_of(EXAMPLES / "postgres_pool", f"host='{self.folder}' user=test dbname=postgres"),
            "32 queries timed out, and 0 are still running\n")


if __name__ == "__main__":
    unittest.main()

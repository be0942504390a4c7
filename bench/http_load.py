"""The HTTP rows: wrk against the two servers in http/."""

import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sample import RunFailed, Sample, output_of

UNITS = dict.fromkeys(("http", "http_p99", "https", "https_p99"), "µs")
ROWS = [f"{workload}/{processors}" for workload in UNITS for processors in (1, 2)]
SOURCES = Path(__file__).with_name("http")
# In a shorter run with TLS, the time of wrk's handshakes shows in the 99th percentile.
SECONDS = {"http": 2, "https": 10}

# A run gives both figures, so a latency row takes those of the row before it.
unused_latencies: defaultdict[tuple[str, str, int], list[float]] = defaultdict(list)


@cache
def go_server(programs: Path) -> Path:
    program = programs / "bench_http_go"
    output_of("go", "build", "-o", program, SOURCES / "server.go")
    return program


def make_certificate(path: Path) -> Path:
    path.write_text(output_of(
        "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=localhost", "-keyout", "-"))
    return path


def load(side: str, scheme: str, processors: int, programs: Path) -> list[float]:
    """The microseconds for a request, and their 99th percentile of latency."""
    program = go_server(programs) if side == "Go" else programs / "bench_http"
    with TemporaryDirectory() as folder:
        certificate = [make_certificate(Path(folder, "both.pem"))] if scheme == "https" else []
        with subprocess.Popen([program, str(processors), *certificate], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, text=True) as server:
            try:
                url = f"{scheme}://{server.stdout.readline().strip()}/"
                if output_of("curl", "--insecure", "--noproxy", "*", url) != "hello\n":
                    raise RunFailed(f"{program} gave the wrong answer")
                text = output_of("wrk", "-t1", "-c64", f"-d{SECONDS[scheme]}s", "-s",
                                 SOURCES / "report.lua", url)
            finally:
                server.kill()
    *figures, errors = map(float, text.splitlines()[-1].split())
    if errors > 0:
        raise RunFailed(f"{errors:.0f} requests failed")
    return figures


def measure(side: str, workload: str, processors: int, programs: Path) -> Sample:
    scheme = workload.removesuffix("_p99")
    latencies = unused_latencies[side, scheme, processors]
    if workload != scheme and latencies:
        return Sample(latencies.pop())
    each, p99 = load(side, scheme, processors, programs)
    if workload != scheme:
        return Sample(p99)
    latencies.append(p99)
    return Sample(each)

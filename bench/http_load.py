"""The HTTP rows: wrk against the two servers in http/."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sample import RunFailed, Sample, output_of

UNITS = dict.fromkeys(("http", "http_p99", "https", "https_p99"), "µs")
ROWS = [f"{workload}/{processors}" for workload in UNITS for processors in (1, 2)]
SOURCES = Path(__file__).with_name("http")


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


def load(url: str, seconds: int) -> list[float]:
    text = output_of("wrk", "-t1", "-c64", f"-d{seconds}s", "-s", SOURCES / "report.lua", url)
    *figures, errors = map(float, text.splitlines()[-1].split())
    if errors > 0:
        raise RunFailed(f"{errors:.0f} requests failed")
    return figures


def measure(side: str, workload: str, processors: int, programs: Path) -> Sample:
    scheme = workload.removesuffix("_p99")
    program = go_server(programs) if side == "Go" else programs / "bench_http"
    with TemporaryDirectory() as folder:
        certificate = [make_certificate(Path(folder, "both.pem"))] if scheme == "https" else []
        with subprocess.Popen([program, str(processors), *certificate], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, text=True) as server:
            try:
                url = f"{scheme}://{server.stdout.readline().strip()}/"
                if output_of("curl", "--insecure", "--noproxy", "*", url) != "hello\n":
                    raise RunFailed(f"{program} gave the wrong answer")
                load(url, seconds=1)
                each, p99 = load(url, seconds=2)
            finally:
                server.kill()
    return Sample(each if workload == scheme else p99)

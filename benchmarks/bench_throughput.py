"""How well `bench` overlaps model calls with tool runs.

    python -m benchmarks.bench_throughput [--problems 50] [--concurrency 8] [--loads 0.5 1 2]

Scripted seats on loopback answer after a fixed delay, and the real loop and tools check their work. Every
third first draft is faulty. A first run with no delay gives the tools' time: the seconds spent inside tool
jobs, over the number of cores. Each load then sets the delay so that the model's time (calls times delay,
over the concurrency) is that multiple of it. The ratio is the wall time over the larger of the two.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from paircoder_rtl.api import bench as api
from paircoder_rtl.toolchain.cache import cache_dir
from paircoder_rtl.toolchain.executor import cores
from tests.bench.pair_script import scripted_reply, text_of
from tests.bench.suites import write_rtllm
from tests.models.loopback import completion, loopback


class TimedPool(ThreadPoolExecutor):
    def __init__(self):
        super().__init__(cores())
        self.spans = []

    def submit(self, function, *arguments):
        def timed():
            start = time.monotonic()
            try:
                return function(*arguments)
            finally:
                self.spans.append(time.monotonic() - start)

        return super().submit(timed)


def measure(problems: int, concurrency: int, delay: float) -> tuple[float, float, int]:
    """Wall time, the tools' time and the number of calls, with nothing cached."""
    steps = {f"{'good' if n % 3 else 'late'}{n:02}": 1 + n % 8 for n in range(problems)}
    with (
        tempfile.TemporaryDirectory() as folder,
        TimedPool() as pool,
        patch.object(api, "open_executor", contextmanager(lambda *_: iter([pool]))),
        patch.dict(os.environ, PAIRCODER_CACHE=f"{folder}/cache"),
        loopback(lambda body: completion(scripted_reply(text_of(body)), delay=delay)) as server,
    ):
        data = write_rtllm(Path(folder, "data"), steps)
        start = time.monotonic()
        result = api.bench(
            "rtllm", data, model="scripted", api_base=server.url, concurrency=concurrency, out=f"{folder}/out"
        )
        wall = time.monotonic() - start
    assert result.passed == problems, result.unfinished
    return wall, sum(pool.spans) / cores(), len(server.requests)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--problems", type=int, default=50)
    parser.add_argument("--concurrency", type=int, default=8)
    parser.add_argument("--loads", type=float, nargs="+", default=[0.5, 1, 2])
    options = parser.parse_args()
    os.environ.setdefault("PAIRCODER_PROGRAMS", str(cache_dir() / "programs"))

    measure(1, 1, 0)  # imports and installs are not part of the figure
    _, tools, calls = measure(options.problems, options.concurrency, 0)
    print(f"{options.problems} problems, {calls} calls, {options.concurrency} at once, {cores()} cores")
    for load in options.loads:
        model = load * tools
        delay = model * options.concurrency / calls
        wall, _, _ = measure(options.problems, options.concurrency, delay)
        print(
            f"delay {delay:.2f} s: model {model:.1f} s, tools {tools:.1f} s, wall {wall:.1f} s, "
            f"ratio {wall / max(model, tools):.2f}"
        )


if __name__ == "__main__":
    main()

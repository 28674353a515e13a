"""How many wrong drafts the oracle catches, and how many good ones it rejects.

    python benchmarks/drafts.py DATA_DIR

DATA_DIR holds RTLLM in `rtllm/`, a cocotb test per design in `first-try-tests/`, and `drafts.csv`,
which gives the official testbench's result for each published draft.
"""

import argparse
import csv
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from paircoder_rtl import verify


def judge(data: Path, draft: str, with_test: bool) -> tuple[str, str]:
    path = data / "rtllm" / draft
    tests = [data / "first-try-tests" / f"test_{path.stem}.py"] if with_test else []
    verdict = verify(path, top=path.stem, tests=tests, timeout=120, cache=False)
    return verdict.status, ", ".join(
        sorted({found.rule for found in verdict.findings if found.severity == "error"})
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print every draft, not only the misses")
    arguments = parser.parse_args()
    with (arguments.data / "drafts.csv").open(newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["official_testbench"] != "no-compile"]
    for with_test in (False, True):
        counts: Counter[tuple[bool, str]] = Counter()
        with ThreadPoolExecutor(2) as pool:
            results = pool.map(
                lambda row, tested=with_test: judge(arguments.data, row["draft"], tested), rows
            )
            for row, (status, rules) in zip(rows, results, strict=True):
                good = row["official_testbench"] == "pass"
                counts[good, status] += 1
                if (
                    arguments.verbose
                    or status == "inconclusive"
                    or ((status == "pass") != good and (good or with_test))
                ):
                    print(
                        f"  {row['draft']}: official {row['official_testbench']}, ours {status} ({rules})",
                        flush=True,
                    )
        goods = sum(row["official_testbench"] == "pass" for row in rows)
        print(
            f"{'with' if with_test else 'without'} tests: caught "
            f"{counts[False, 'fail']} of {len(rows) - goods} wrong, "
            f"rejected {goods - counts[True, 'pass']} of {goods} good"
        )


if __name__ == "__main__":
    main()

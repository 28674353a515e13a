"""The findings of one test's run, without the other stages."""

import io
import json
import runpy
from contextlib import chdir, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from paircoder_rtl.design import elaborate
from paircoder_rtl.design.bench import tagged
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.oracle.blame import findings_of
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.inputs import Inputs
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.simulated_top import simulated_top
from paircoder_rtl.oracle.testrun import run_test
from tests.oracle.benches import DESIGN, FAULTS


def judged(folder, text, *faults, suffix=".sv", **options):
    """The findings for each of these faults, where None is the right design."""

    def ask(script, sources, asked, library, timeout):
        """In this process: starting Python three times would cost more than all the simulations."""
        (copy := folder / "pyslang").mkdir(exist_ok=True)
        sources.write(copy)
        (copy / elaborate.LIBRARY).write_text(library + "\n")
        given, answer = io.StringIO(json.dumps(asked)), io.StringIO()
        with patch("sys.stdin", given), chdir(copy), redirect_stdout(answer):
            runpy.run_path(str(Path(elaborate.__file__).parent / script), run_name="__main__")
        return answer.getvalue()

    with patch.object(elaborate, "ask_pyslang", ask), patch.object(tagged, "ask_pyslang", ask):
        return list(_runs(folder, text, faults, suffix, options))


def _runs(folder, text, faults, suffix, options):
    (folder / "unit.v").write_text(DESIGN)
    (folder / "sums.txt").write_text("\n".join(map(str, range(3, 23, 2))))
    (test := folder / f"unit_tb{suffix}").write_text(text)
    design, checks = Design((folder / "unit.v",), root=folder), Checks(tests=(Testbench(test),), **options)
    inputs = Inputs.read(design, checks)
    (folder / "work").mkdir()
    job = Job(design, checks, inputs.sources, inputs.tests, folder / "work")
    for fault in faults:
        replaced = {"src/unit.v": DESIGN.replace(*FAULTS[fault])} if fault else {}
        simulated = simulated_top(job, job.tests[0])
        run = run_test(job, job.tests[0], simulated, {}, checks.simulator or "icarus", replaced, waves=False)
        assert suffix == ".py" or run.built.bench.map.edits
        yield findings_of(job, run)

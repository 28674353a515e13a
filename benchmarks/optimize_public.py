"""What `optimize` gains, by proof, on modules that people wrote.

    python benchmarks/optimize_public.py CLONES OUT [--top NAME] [--model M]

CLONES holds the repositories below, each at its commit. Without --model, the replies are those in
recordings/optimize.
"""

import argparse
import json
from pathlib import Path

from optimize_gains import BOARD, RECORDINGS, record, rounds_of

from paircoder_rtl import optimize
from paircoder_rtl.reports.live import print_event

MODULES = {
    # YosysHQ/picorv32 at 87c89ac, by Claire Xenia Wolf
    "picorv32_pcpi_div": ("area", "picorv32", "picorv32.v"),
    "spimemio": ("fmax", "picorv32/picosoc", "spimemio.v"),
    # secworks/sha256 at 664e0e3, by Joachim Strömbergson
    "sha256_core": ("fmax", "sha256/src/rtl", "sha256_core.v sha256_k_constants.v sha256_w_mem.v"),
    # alexforencich/verilog-i2c at e7a2681, by Alex Forencich
    "i2c_slave_axil_master": ("area", "verilog-i2c/rtl", "i2c_slave_axil_master.v i2c_slave.v"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--top", action="append", choices=MODULES)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--model", help="record anew with this model; {run} stands for the run's name")
    options = parser.parse_args()
    for top in options.top or MODULES:
        goal, folder, names = MODULES[top]
        name = f"public-{top}"
        recording = RECORDINGS / f"{name}.jsonl"
        model = (options.model or f"replay:{recording}").replace("{run}", name)
        result = optimize(
            [options.clones / folder / each for each in names.split()],
            top=top,
            board=BOARD,
            goal=goal,
            model=model,
            rounds=rounds_of(model, options),
            hypotheses=1,
            timeout=1200,
            out=options.out / name,
            on_event=print_event,
        )
        if options.model:
            record(result.out, recording)
        kept = result.model_dump(include={"status", "guard", "reason", "rounds", "calls", "tokens", "gains"})
        print(name, goal, json.dumps(kept), *result.account() or [result.verdict.evidence], sep="\n")


if __name__ == "__main__":
    main()

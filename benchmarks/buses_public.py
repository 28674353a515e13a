"""What `verify --formal` says of the buses of modules that people wrote, with no property or hint given.

    python benchmarks/buses_public.py CLONES [NAME...] [--timeout S]

CLONES holds the repositories below, each at its commit.
"""

import argparse
from collections import Counter
from pathlib import Path

from paircoder_rtl import verify
from paircoder_rtl.formal.results import Formal

# Each top's file, then the others that it needs, and parameters.
FOLDERS = {
    # ekiwi/rtl-repair at 71e1afc: Xilinx's templates, with their known bugs and as repaired
    "rtl-repair/benchmarks/fpga-debugging/axi-lite-s1": ["xlnxdemo_bug_s1b", "xlnxdemo_bug_s1r", "xlnxdemo"],
    "rtl-repair/benchmarks/fpga-debugging/axi-stream-s2": ["xlnxstream_2018_3_bug_s2", "xlnxstream_2018_3"],
    # alexforencich/verilog-axis at 48ff7a7 and verilog-axi at 516bd5d, by Alex Forencich
    "verilog-axis/rtl": [
        "axis_register",
        "axis_fifo",
        "axis_srl_fifo",
        "axis_adapter M_DATA_WIDTH=16",
        "axis_arb_mux arbiter priority_encoder",
        "axis_broadcast",
        "axis_rate_limit",
        "axis_async_fifo",
    ],
    "verilog-axi/rtl": [
        "axil_ram ADDR_WIDTH=8",
        "axil_register axil_register_rd axil_register_wr",
        "axil_reg_if axil_reg_if_rd axil_reg_if_wr",
        "axil_cdc axil_cdc_rd axil_cdc_wr",
        "axi_register axi_register_rd axi_register_wr",
        "axi_axil_adapter axi_axil_adapter_rd axi_axil_adapter_wr",
    ],
    # ZipCPU/wb2axip at df8e764, by Dan Gisselquist
    "wb2axip/rtl": [
        "easyaxil skidbuffer",
        "demoaxi",
        "apbslave",
        "axil2apb skidbuffer",
        "wbm2axilite",
        "wbc2pipeline",
    ],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--timeout", type=float, default=300)
    options = parser.parse_args()
    for folder, designs in FOLDERS.items():
        for words in map(str.split, designs):
            if options.names and words[0] not in options.names:
                continue
            files = [options.clones / folder / f"{word}.v" for word in words if "=" not in word]
            parameters = {name: int(value) for name, _, value in (w.partition("=") for w in words) if value}
            verdict = verify(files, parameters=parameters, formal=True, timeout=options.timeout)
            (stage,) = (each for each in verdict.stages if each.name == "formal")
            rules = [each for each in stage.read(Formal).properties if each.checker and each.kind == "assert"]
            buses = ", ".join(dict.fromkeys(each.checker for each in rules))
            outcomes = dict(Counter(each.outcome for each in rules))
            print(f"{words[0]}: {verdict.status}, {stage.seconds:.0f} s; {buses}: {outcomes}", flush=True)
            for finding in stage.findings:
                print(f"    {finding.severity}, {finding.blame}: {finding.message}", flush=True)
            for gap in stage.not_checked:
                print(f"    not checked: {gap}", flush=True)


if __name__ == "__main__":
    main()

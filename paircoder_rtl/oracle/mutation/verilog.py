"""The instrumented netlist as Verilog, with a module beside it that selects a mutant."""

import re
from collections.abc import Mapping
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.netlist.yosys import run_script
from paircoder_rtl.oracle.mutation.instrument import SELECT
from paircoder_rtl.oracle.mutation.scopes import restore_scopes
from paircoder_rtl.testkit.trials import CONTROL

HUNG = "paircoder: the mutant hangs the test"


def design(
    netlist: Netlist, constants: Mapping[str, str], folder: Path, timeout: float, *, zeroed: bool
) -> str:
    """`zeroed` starts every register at 0, as an FPGA does, where a simulator would start it at x."""
    (folder / "mutants.json").write_text(netlist.text(), encoding="utf-8")
    zeroing = ["memory_collect", "setundef -zero -undriven -init -params w:* c:* %u w:" + SELECT + " %d"]
    script = ["read_json mutants.json", *(zeroing if zeroed else []), "write_verilog -noattr mutants.v"]
    done = run_script(folder, script, timeout)
    if not done.ok:
        raise UnavailableError(f"Yosys could not write the mutants: {done.output[-300:].strip()}")
    text = (folder / "mutants.v").read_text(encoding="utf-8", errors="replace")
    # Source code reads its inputs at the edge. A netlist must first let them through its gates.
    text = re.sub(r"(?m)^( *always @\((?:pos|neg)edge [^\n]*?\))( begin)?$", r"\1 #0\2", text)
    select = f"  assign {SELECT} = 1 << {CONTROL}.mutant;\nendmodule\n"
    return restore_scopes(text[: text.rindex("endmodule")] + select, constants)


def control() -> str:
    """A forked simulator has `mutant` set already; any other reads `+mutant=`."""
    return f"""module {CONTROL};
  reg [31:0] mutant;
  time last_step;
  initial if ($value$plusargs("mutant=%d", mutant)) if ($value$plusargs("last_step=%d", last_step)) begin
    #(last_step) $display("{HUNG}");
    $finish;
  end
endmodule
"""

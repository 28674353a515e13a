"""The programs that the oracle drives, and where each one comes from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProgramSpec:
    name: str
    """The executable's name."""
    purpose: str
    version_args: tuple[str, ...] = ("--version",)
    minimum: str = "0"
    """The oldest version that is taken from PATH."""
    package: str | None = None
    """The pinned conda-forge package, for a program that can be installed on first need."""
    remedy: str = ""
    variable: str = ""
    """The override variable, where it is not PAIRCODER_<NAME>."""
    search_path: bool = True
    """False where only the pinned version will do."""
    debian: str = ""
    """With `brew`, its package where conda-forge has no build."""
    brew: str = ""

    @property
    def override(self) -> str:
        return self.variable or "PAIRCODER_" + "".join(c if c.isalnum() else "_" for c in self.name).upper()


CATALOG = {
    spec.name: spec
    for spec in (
        ProgramSpec(
            "iverilog",
            "simulation",
            ("-V",),
            "12.0",
            "iverilog=13_0",
            debian="iverilog",
            brew="icarus-verilog",
        ),
        # cocotb 2 needs 5.036.
        ProgramSpec(
            "verilator",
            "lint, coverage and fast simulation",
            minimum="5.036",
            package="verilator=5.052",
            debian="verilator",
            brew="verilator",
        ),
        # Its built-in SystemVerilog reader takes what read_verilog cannot.
        ProgramSpec("yosys", "synthesis, mutants and proofs", ("-V",), "0.69", "yosys=0.69"),
        # 0.7 brought --size for the private /tmp.
        ProgramSpec("bwrap", "isolation", minimum="0.7", package="bubblewrap=0.11.1", debian="bubblewrap"),
    )
}
ICARUS_12 = ProgramSpec(
    "iverilog",
    "grading VerilogEval, and code that Icarus 13 refuses",
    ("-V",),
    package="iverilog=12_0",
    variable="PAIRCODER_IVERILOG_12",
    search_path=False,
)

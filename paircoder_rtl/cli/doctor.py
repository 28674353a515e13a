"""`paircoder-rtl doctor`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.output import finish

if TYPE_CHECKING:
    from paircoder_rtl.api.doctor import Diagnosis


def command(
    *,
    install: Annotated[bool, Option("--install", help="Install the programs that verify needs now.")] = False,
    as_json: Json = False,
) -> None:
    """Show each tool's version and origin, and what is missing."""
    from paircoder_rtl.api.doctor import doctor

    finish(doctor(install=install), as_json, _print)


def _print(diagnosis: "Diagnosis") -> None:
    print(f"{diagnosis.platform}\nCache: {diagnosis.cache}\n\nTools")
    for tool in diagnosis.tools:
        found = ", ".join(filter(None, [tool.version, tool.origin, tool.path]))
        print(f"  {tool.name:<15} {tool.state:<14} {found or f'for {tool.purpose}. {tool.remedy}'}")
    print("\nOther domains")
    for domain in diagnosis.domains:
        print(f"  {domain.name:<15} {domain.state:<14} {domain.remedy}")

"""Install commands that work as printed: in any folder, for this Python, on this system."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from importlib.util import find_spec

_PROJECT = "paircoder-rtl"


def pip_line(*requirements: str, python: str = sys.executable) -> str:
    """The `pip` on PATH may belong to another Python, and an environment that uv made has none."""
    pip = shlex.join([python, "-m", "pip", "install", *requirements])
    if python != sys.executable or find_spec("pip"):
        return pip
    if uv := which("uv"):
        return shlex.join([uv, "pip", "install", "--python", python, *requirements])
    return f"{shlex.join([python, '-m', 'ensurepip'])} && {pip}"


def extra_line(extra: str) -> str:
    """Names the extra's own packages: `.[extra]` needs a checkout, and our name is not ours on PyPI."""
    return pip_line(*dict.fromkeys(_requirements(extra)))


def system_line(debian: str, brew: str = "") -> str:
    """For packages by their names in Debian, and in Homebrew if it has them."""
    if shutil.which("apt-get"):
        apt = "apt-get" if os.geteuid() == 0 else "sudo apt-get"
        return f"{apt} update && {apt} install --no-install-recommends {debian}"
    if brew and (sys.platform == "darwin" or shutil.which("brew")):
        return f"brew install {brew}"
    return f"install this system's packages for Debian's {debian}"


def which(program: str) -> str | None:
    """On PATH, or where `pip_line` puts a package's programs."""
    return shutil.which(program) or shutil.which(program, path=sysconfig.get_path("scripts"))


def _requirements(extra: str) -> list[str]:
    from importlib.metadata import requires

    found = []
    for line in requires(_PROJECT) or ():
        # pillow>=10.1; extra == 'svg'
        requirement, _, marker = line.partition(";")
        if re.search(rf"extra == ['\"]{extra}['\"]", marker):
            ours = re.fullmatch(rf"{_PROJECT}\[(.*)\]", requirement.strip())
            inner = [each for name in ours[1].split(",") for each in _requirements(name)] if ours else None
            found += [requirement.strip()] if inner is None else inner
    return found

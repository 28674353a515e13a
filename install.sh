#!/bin/sh
# Install this clone into .venv, with a Python that fits, whichever Python the machine has.
# `sh install.sh mcp,buses` adds extras.
set -eu
cd "$(dirname "$0")"
range='>=3.11,<3.15'
project=".${1:+[$1]}"

fits() {
  # Debian packages ensurepip apart, and venv fails without it.
  "$1" -c 'import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null
}

# uv downloads a Python where the machine has none that fits.
with_uv() {
  if ! uv=$(command -v uv); then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    uv=$scratch/bin/uv
    python3 -m pip install --quiet --target "$scratch" uv 2>/dev/null ||
      { python3 -m venv "$scratch" && "$scratch/bin/python" -m pip install --quiet uv; } || {
      echo "This needs Python $range, or any Python with pip, or uv: https://docs.astral.sh/uv/" >&2
      echo "On Debian and Ubuntu: sudo apt-get install python3-venv" >&2
      exit 2
    }
  fi
  "$uv" venv --seed --python "$range" .venv
}

if [ ! -e .venv ]; then
  for python in python3 python3.14 python3.13 python3.12 python3.11 ""; do
    if fits "$python"; then break; fi
  done
  if [ -n "$python" ]; then "$python" -m venv .venv; else with_uv; fi
elif ! fits .venv/bin/python || ! .venv/bin/python -c 'import pip' 2>/dev/null; then
  echo "$PWD/.venv holds no Python $range with pip. Remove it, and run this again." >&2
  exit 2
fi
.venv/bin/python -m pip install "$project"
echo "Installed. Try: $PWD/.venv/bin/paircoder-rtl demo"

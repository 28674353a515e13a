"""Where this copy of paircoder-rtl came from, as a place that a CI runner can reach."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from paircoder_rtl.gating import git

_ARCHIVE = re.compile(r"(https://github\.com/[^/]+/[^/]+)/archive/(?:refs/\w+/)?(.+)\.(?:zip|tar\.gz)")


def installed_action() -> str | None:
    """A value for `--action`, from the record that installers keep of a direct URL."""
    origin = json.loads(distribution("paircoder-rtl").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if archive := _ARCHIVE.fullmatch(url):
        url, commit = archive.groups()
    elif url.startswith("file:"):
        url, commit = git.published(Path(unquote(urlsplit(url).path)), commit or "HEAD") or ("", None)
    if origin.get("subdirectory") or not commit or not (address := _public_address(url)):
        return None
    on_github = re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?", address)
    return f"{on_github[1] if on_github else address}@{commit}"


def _public_address(url: str) -> str | None:
    """Over HTTPS, and with no user or token, since the workflow is committed."""
    parts = urlsplit(re.sub(r"^[\w.-]+@([\w.-]+):/?", r"ssh://\1/", url))
    if parts.scheme not in ("https", "ssh") or not parts.hostname:
        return None
    host = parts.netloc.rpartition("@")[2] if parts.scheme == "https" else parts.hostname
    return f"https://{host}{parts.path.rstrip('/')}"

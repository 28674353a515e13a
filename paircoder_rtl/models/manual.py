"""`manual:DIR`: each request is a file, and a person or an outside agent writes the reply beside it."""

import re
import shutil
import time
from pathlib import Path

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models.seat import Notify, Reply, Request, estimated_reply

POLL_SECONDS = 0.25
SETTLE_SECONDS = 1.0
_FENCE = re.compile(r"^ {0,3}(`{3,})([^`\n]*)$", re.MULTILINE)
_HEADINGS = {"system": "YOUR ROLE", "user": "MESSAGE TO YOU", "assistant": "YOUR EARLIER REPLY"}


class ManualModel:
    vision = True

    def __init__(self, folder: Path, notify: Notify) -> None:
        self.name = f"manual:{folder}"
        self._folder = folder.absolute()
        self._notify = notify

    def complete(self, request: Request) -> Reply:
        try:
            stem = self._post(request)
        except OSError as error:
            raise InputError(f"cannot write requests in {self._folder}: {error.strerror}") from error
        return estimated_reply(request, self._wait(stem, request.seconds), "manual")

    def _post(self, request: Request) -> Path:
        """Write the request, or find it from an earlier run. A reply only ever answers its own request."""
        folder = self._folder / request.seat
        folder.mkdir(parents=True, exist_ok=True)
        number = request.turn
        while True:
            stem = folder / f"{number:03}"
            asked, answered = stem.with_suffix(".request.md"), stem.with_suffix(".reply.md")
            withdrawn = stem.with_suffix(".withdrawn")
            text, images = _render(request, stem)
            if asked.exists():
                if _conversation(_read(asked)) == _conversation(text):
                    return stem
                if not answered.exists():
                    asked.replace(withdrawn)
            elif not withdrawn.exists():
                for copy, image in images.items():
                    shutil.copyfile(image, copy)
                partial = stem.with_suffix(".partial")
                partial.write_text(text, encoding="utf-8", errors="replace")
                partial.replace(asked)
                return stem
            number += 1

    def _wait(self, stem: Path, seconds: float | None) -> str:
        """The reply, once it has stopped changing and closes every code block that it opens."""
        path = stem.with_suffix(".reply.md")
        if not path.exists():
            self._notify(f"waiting for {path}, the reply to {stem.name}.request.md")
        start = changed = time.monotonic()
        text = reported = ""
        while seconds is None or time.monotonic() - start < seconds:
            if (latest := _read(path)) != text:
                text, changed = latest, time.monotonic()
            elif text.strip() and time.monotonic() - changed >= SETTLE_SECONDS:
                if not _inside_code_block(text):
                    return text
                if reported != text:
                    self._notify(f"{path} ends inside a code block: waiting for the closing ```")
                    reported = text
            time.sleep(POLL_SECONDS)
        raise UnavailableError(f"time ran out waiting for {path}: write it, then run the same command again")


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return ""


def _render(request: Request, stem: Path) -> tuple[str, dict[Path, Path]]:
    """The request file's text, and where to copy each image that it names."""
    parts = [
        f"Request {stem.name} for the seat `{request.seat}`. All that you need is in this file. "
        f"Answer its last message, and write the answer alone to:\n\n    {stem.with_suffix('.reply.md')}\n\n"
        "Save that file in one go, or write it under another name and then rename it."
    ]
    images: dict[Path, Path] = {}
    for message in request.messages:
        parts += [f"======== {_HEADINGS[message.role]} ========", message.text]
        for image in message.images:
            copy = stem.with_suffix(f".image{len(images) + 1}{image.suffix}")
            images[copy] = image
            parts.append(f"Image {len(images)}, beside this file: {copy.name}")
    return "\n\n".join(parts) + "\n", images


def _conversation(text: str) -> list[str]:
    """The part that stays the same when the folder moves."""
    return text.partition("\n======== ")[2].splitlines()


def _inside_code_block(text: str) -> bool:
    opened = ""
    for fence, tag in _FENCE.findall(text):
        if not opened:
            opened = fence
        elif len(fence) >= len(opened) and not tag.strip():
            opened = ""
    return bool(opened) and not text.rstrip().endswith(opened)

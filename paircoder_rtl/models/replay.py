"""`replay:FILE`: the replies of a recorded transcript, in order within each seat."""

from pathlib import Path

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models.seat import Reply, Request
from paircoder_rtl.models.transcript import read_transcript


class ReplayModel:
    vision = True

    def __init__(self, path: Path) -> None:
        self.name = f"replay:{path}"
        self._path = path / "transcript.jsonl" if path.is_dir() else path
        self.recording = read_transcript(self._path)
        if not self.recording:
            raise InputError(f"the transcript {self._path} holds no replies")

    def complete(self, request: Request) -> Reply:
        recorded = [exchange for exchange in self.recording if exchange.seat == request.seat]
        if request.turn > len(recorded):
            problem = f"has no reply {request.turn} for the seat {request.seat}"
        elif (exchange := recorded[request.turn - 1]).purpose not in ("", request.purpose):
            problem = f"has a reply for {exchange.purpose} where the run needs one for {request.purpose}"
        else:
            return exchange.reply.model_copy(update={"cost": None, "seconds": 0.0})
        raise UnavailableError(
            f"the recording {self._path} {problem}. This run has left the recorded path: "
            "use the spec, options and tool versions that it was recorded with"
        )

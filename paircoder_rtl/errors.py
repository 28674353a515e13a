"""The two ways a command can end without judging the artifact."""


class PaircoderError(Exception):
    """The message names the cause and the remedy."""


class InputError(PaircoderError):
    """Bad usage or input: exit code 2."""


class UnavailableError(PaircoderError):
    """A tool, model or board could not be used: inconclusive, exit code 3."""


def refuse_newer(file: object, version: object, newest: int) -> None:
    if isinstance(version, int) and version > newest:
        raise InputError(f"{file} has the newer version {version}, not {newest}: upgrade paircoder-rtl")

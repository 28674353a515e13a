"""The two ways a command can end without judging the artifact."""


class PaircoderError(Exception):
    """The message names the cause and the remedy."""


class InputError(PaircoderError):
    """Bad usage or input: exit code 2."""


class UnavailableError(PaircoderError):
    """A tool, model or board could not be used: inconclusive, exit code 3."""

"""Judge a plain bench by what its run did, and by what it does when its comparisons are forced."""

DECLARE = (
    "Say which lines are its verdict with --pass-line and --fail-line, "
    "or with pass_lines and fail_lines in paircoder.toml."
)

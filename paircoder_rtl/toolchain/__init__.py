"""Finding, installing and driving programs."""

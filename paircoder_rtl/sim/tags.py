"""The tags in a bench's output. Apart from their reader, which a cocotb test need not load."""

import re

# <<12@4500>> opens report 12 at a time, <</>> closes it, and <<~49=8@4500>> is a probe's count.
TAG = re.compile(r"<<(?:(\d{1,9})@(\d+)|~(\d{1,9})=(\d+)@(\d+)|/)>>")


def untagged(output: str) -> str:
    return TAG.sub("", output)

"""Run a blocking check beside the event loop, with progress for the client and a way to stop it."""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Callable
from typing import TypeVar

from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.verdict import StageListener, StageResult

_HEARTBEAT_SECONDS = 10
"""Clients give up on a request that stays silent, and routing can take minutes."""

Result = TypeVar("Result")


async def with_progress(
    work: Callable[[StageListener], Result], report: Callable[[float, None, str], Awaitable[None]]
) -> Result:
    loop = asyncio.get_running_loop()
    news: asyncio.Queue[str | None] = asyncio.Queue()
    cancelled = threading.Event()

    def on_stage(name: str, result: StageResult | None) -> None:
        loop.call_soon_threadsafe(news.put_nowait, f"{name}: {result.status if result else 'started'}")

    def in_thread() -> Result:
        sandbox.cancellation.set(cancelled)
        return work(on_stage)

    task = asyncio.create_task(asyncio.to_thread(in_thread))
    task.add_done_callback(lambda _: news.put_nowait(None))
    try:
        count = 0
        message: str | None = "started"
        while message is not None:
            count += 1
            await report(count, None, message)
            message = "still running"
            with contextlib.suppress(TimeoutError):
                message = await asyncio.wait_for(news.get(), _HEARTBEAT_SECONDS)
        return task.result()
    finally:
        cancelled.set()
        task.cancel()

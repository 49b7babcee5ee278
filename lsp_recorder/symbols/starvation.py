"""The job runs at the lowest priority, so a busy machine can leave it almost no CPU.

Such time counts against no limit, and in it the job takes no lock that others wait for.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_PROBE_SECONDS = 0.01  # of CPU
_LEAST_SHARE = 0.08  # of one core. Beside a busy process, the lowest priority gets 0.015.
_TICK_SECONDS = 5


def is_starved() -> bool:
    began, used = time.monotonic(), time.thread_time()
    while time.thread_time() - used < _PROBE_SECONDS:
        pass
    return _PROBE_SECONDS / (time.monotonic() - began) < _LEAST_SHARE


async def until_cpu_is_free() -> None:
    while is_starved():
        await asyncio.sleep(1)


@asynccontextmanager
async def fair_timeout(seconds: float) -> AsyncIterator[None]:
    """As `asyncio.timeout`, but it counts only the time in which there was CPU to be had."""

    async def count_down(limit: asyncio.Timeout) -> None:
        left = seconds
        while left > 0:
            tick = min(left, _TICK_SECONDS)
            await asyncio.sleep(tick)
            left -= 0 if is_starved() else tick
        limit.reschedule(0)

    async with asyncio.timeout(None) as limit:
        counting = asyncio.create_task(count_down(limit))
        try:
            yield
        finally:
            counting.cancel()

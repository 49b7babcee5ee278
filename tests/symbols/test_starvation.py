"""A machine cannot be made busy on demand without slowing every other test, so it is told."""

import asyncio
from itertools import chain, repeat

import pytest

from lsp_recorder.symbols import starvation


@pytest.mark.parametrize("starved_ticks", [0, 5])
def test_time_without_cpu_counts_against_no_limit(monkeypatch, starved_ticks):
    answers, asked = chain(repeat(True, starved_ticks), repeat(False)), []
    monkeypatch.setattr(starvation, "is_starved", lambda: asked.append(1) or next(answers))

    async def hang():
        async with starvation.fair_timeout(0.01):
            await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        asyncio.run(hang())
    assert len(asked) == starved_ticks + 1

import pytest


@pytest.fixture
def world(world):
    """Python gets ty, which starts at once, unless a test offers pyright."""
    world.offer("typescript-language-server")
    return world

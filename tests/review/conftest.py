import pytest


@pytest.fixture
def world(world):
    world.offer("pyright-langserver", "typescript-language-server")
    return world

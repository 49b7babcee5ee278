import pytest


@pytest.fixture(autouse=True)
def servers(world):
    world.offer("pyright-langserver", "typescript-language-server")

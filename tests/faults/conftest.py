import pytest


@pytest.fixture
def world(world):
    world.start_for_real()
    return world

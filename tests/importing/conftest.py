import pytest

from tests.support.symbols import STORE
from tests.support.transcripts import Clock


@pytest.fixture
def project(world):
    """One that was never set up."""
    project = world.project(files=STORE, init=False)
    project.configure("")
    return project


@pytest.fixture
def clock(project):
    return Clock(project)

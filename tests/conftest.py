import signal

import pytest
from hypothesis import settings

from tests.support.claude import Claude
from tests.support.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Under `nohup`, the programs that tests start would inherit the ignoring of this signal.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    scenarios = set()
    for item in items:
        # Only a world can start a program. These fixtures make one.
        if not {"world", "played", "shown", "review_of"} & set(item.fixturenames):
            item.add_marker("quick")
        if "claude" in item.fixturenames and not item.get_closest_marker("whole_session"):
            item.add_marker("matrix")

        # `make test` plays each scenario once, and `make matrix` its other cases.
        if "world" in item.fixturenames and not item.get_closest_marker("matrix"):
            if (item.path, item.originalname) in scenarios:
                item.add_marker("matrix")
            scenarios.add((item.path, item.originalname))


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    yield world
    world.close()
    if bugs := world.bugs():
        pytest.fail("\n".join(bugs), pytrace=False)


@pytest.fixture
def project(world):
    """A repository that is set up, with no agent on PATH."""
    return world.project()


@pytest.fixture
def claude(world):
    agent = Claude(world)
    yield agent
    agent.model.close()

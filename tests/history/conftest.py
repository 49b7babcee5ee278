import pytest


@pytest.fixture
def remote(world, project):
    remote = world.bare()
    project.git("remote", "add", "origin", str(remote.root))
    project.git("push", "-qu", "origin", "main")
    return remote

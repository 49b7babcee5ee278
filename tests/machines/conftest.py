import pytest

from tests.support.toolchains import FOLDER


@pytest.fixture
def use_git(world):
    def use(which):
        (world.bin / "git").unlink()
        (world.bin / "git").symlink_to(FOLDER / f"git-{which}/bin/git")

    return use

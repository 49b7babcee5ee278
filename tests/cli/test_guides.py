"""Each command of the README and the guides is run, and must print what they show."""

import re

import pytest

from lsp_recorder.model.settings import UserSettings, parse_settings
from tests.support.claude import bash
from tests.support.world import ROOT, Project

GUIDES = ["docs/why.md", "docs/review.md", "docs/team.md", "docs/private.md", "docs/tasks.md"]
AGENT_WORKS = "<!-- An agent works here. -->"
ID = r"\b(?=[a-f]*\d)[0-9a-f]{7,12}\b"
VARIES = {r"\d{4}-\d\d-\d\d": r"[\d-]{10}", r"\d+ ms": r"\d+ m?s", "/home/you": r"\S+"}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def pattern_of(shown):
    """Each id is a group, and a line with only … stands for any lines."""
    pattern = ""
    for piece in re.split(f"(^…\n|{ID}|{'|'.join(VARIES)})", shown, flags=re.M):
        if piece == "…\n":
            pattern += r"(?:.*\n)*?"
        elif re.fullmatch(ID, piece):
            pattern += f"([0-9a-f]{{{len(piece)}}})"
        else:
            varying = (VARIES[each] for each in VARIES if re.fullmatch(each, piece))
            pattern += next(varying, re.escape(piece))
    return pattern


def follow(text, place):
    """A later command gets the ids that an earlier one really printed."""
    real_ids = {}
    for step in re.split(r"^\$ ", "".join(blocks(text, "console")), flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        if command.startswith("cd "):
            place = place.at(command.removeprefix("cd "))
            continue
        for shown_id in re.findall(ID, command):
            command = command.replace(shown_id, real_ids[shown_id])
        printed = place.sh(command).stdout
        found = re.fullmatch(pattern_of(shown), printed)
        assert found, f"{command} printed:\n{printed}"
        real_ids |= zip(re.findall(ID, shown), found.groups(), strict=True)

    for command in "".join(blocks(text, "sh")).splitlines():
        if command.startswith("lsp-recorder import"):
            place.sh(command)


@pytest.mark.parametrize("page", ["README.md", *GUIDES])
def test_a_guide_on_the_sample_project(world, page):
    text = (ROOT / page).read_text()
    assert "$ lsp-recorder demo shop" in text
    follow(text, Project(world, world.folder))


def test_the_first_guide_with_a_real_agent(world, claude):
    before, after = (ROOT / "docs/start.md").read_text().split(AGENT_WORKS)
    project = world.project(init=False)
    follow(before, project)
    claude.run(
        project,
        "Round the total to whole cents",
        claude.read(project, "shop/pricing.py"),
        claude.edit(project, "shop/pricing.py", "sum(prices)", "round(sum(prices))"),
        bash("git commit -qam 'Round the total'"),
    )
    follow(after, project)


def test_the_settings_of_the_guide_on_privacy_are_valid():
    [text] = blocks((ROOT / "docs/private.md").read_text(), "toml")
    settings = parse_settings(text.encode(), "the guide", UserSettings)
    assert (settings.privacy, settings.exclude) == ("minimal", ["~/clients"])

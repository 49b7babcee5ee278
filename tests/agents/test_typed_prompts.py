"""The real agents expand a mention or a command. Only what was typed is recorded."""

import pytest

from tests.support.agents import ClaudeCode, Gemini, OpenCode, Qwen
from tests.support.both_ways import from_transcript
from tests.support.world import SHOP, prompts

COMMANDS = {
    ".claude/commands/note.md": "Write it down TEMPLATE_WORDS $ARGUMENTS",
    ".gemini/commands/note.toml": 'prompt = "Write it down TEMPLATE_WORDS {{args}}"',
    ".qwen/commands/note.md": "Write it down TEMPLATE_WORDS {{args}}",
    ".opencode/commands/note.md": "Write it down TEMPLATE_WORDS $ARGUMENTS",
}


def commit_after(world, claude, kind, prompt, *options):
    agent = kind(world, claude.model)
    project = world.project(files=SHOP | COMMANDS, init=False)
    project.cli("init", "--no-hint")  # with -p, Gemini puts a hint first and then sees no command
    agent.prepare(project)
    project.write("diary.txt", "ATTACHED_WORDS\n")
    readme = str(project.root / "README.md")
    work = [agent.read(readme), agent.edit(readme, "A shop.", "A corner shop.")]
    claude.model.script["Write it down"] = [
        *work,
        agent.shell("git commit -qam a"),
        agent.say("Done."),
    ]

    command, env = agent.command(prompt)
    project.run(*command, *options, env=env)
    return project


@pytest.mark.parametrize("kind", [ClaudeCode, Gemini, Qwen], ids=lambda kind: kind.name)
@pytest.mark.parametrize(
    ("typed", "expanded"),
    [("Write it down from @diary.txt", "ATTACHED_WORDS"), ("/note today", "TEMPLATE_WORDS")],
)
def test_live_and_from_the_transcript(world, claude, kind, typed, expanded):
    project = commit_after(world, claude, kind, typed)

    assert expanded in claude.model.heard()
    assert prompts(project.report("HEAD")) == [typed]
    assert expanded not in project.all_notes()
    if (kind, typed[0]) != (Qwen, "/"):  # with -p, it saves only what a command expands to
        assert prompts(from_transcript(project, "import")) == [typed]


def test_a_command_of_opencode(world, claude):
    project = commit_after(world, claude, OpenCode, "today", "--command", "note")

    assert "TEMPLATE_WORDS" in claude.model.heard()
    assert prompts(project.report("HEAD")) == ["/note today"]

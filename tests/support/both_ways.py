"""Compares a live record with the one that the agent's transcript gives."""

import tempfile

from tests.support.world import prompts, steps


def from_transcript(project, *command):
    project.cli("status")
    project.store.rename(tempfile.mkdtemp(dir=project.root.parent))  # a job may still be writing
    project.sh("git for-each-ref --format='delete %(refname)' refs/notes | git update-ref --stdin")
    project.configure("")
    project.cli(*command)
    return project.report("HEAD")


def essentials(report):
    tools = steps(report, "tool")
    return {
        "prompts": prompts(report),
        "sessions": [(s["id"], s["files"], s["reason"]) for s in report["sessions"]],
        "read": [span["commit_lines"] for tool in tools for span in tool["reads"]],
        "edited": [edit["commit_lines"] for tool in tools for edit in tool["edits"]],
        "checks": [(c["name"], c["outcome"]) for c in report["verification"]["checks"]],
        "tokens": report["process"]["tokens"],
        "said": [statement["text"] for statement in report["reasoning"]["statements"]],
    }

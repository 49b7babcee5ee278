"""The checks that a project's CI and pre-commit settings run. Nothing is ever run."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from lsp_recorder.model.steps import CheckPart
from lsp_recorder.shell.checks.definitions import as_list, under, yaml_in
from lsp_recorder.shell.checks.recognise import OwnChecks, recognise
from lsp_recorder.shell.checks.runners import category_by_name
from lsp_recorder.shell.checks.tools import BY_NAME
from lsp_recorder.shell.syntax import Simple, parse

GITHUB, GITLAB, PRE_COMMIT = ".github/workflows", ".gitlab-ci.yml", ".pre-commit-config.yaml"
_MAX_SCRIPTS = 300
_MAX_DEPTH = 5  # of lists in lists, and of jobs that extend others
_EXPRESSION = re.compile(r"\$\{\{.{0,200}?\}\}")
_FOR_EACH_CHANGE = {"pull_request", "pull_request_target", "merge_group", "workflow_call"}

Script = tuple[str, str]  # commands, and the folder that they run in


@dataclass
class Expected:
    part: CheckPart
    command: str  # what to type: the tool, or the task that hides it from us


def checks_of_ci(root: Path, own: OwnChecks) -> list[Expected]:
    """`root` has the settings, and the files that define the project's tasks."""
    scripts = [*_of_github(root), *_of_gitlab(root)]
    return _checks_in(scripts, root, own)


def checks_of_pre_commit(root: Path, own: OwnChecks) -> list[Expected]:
    scripts = []
    for source in as_list(under(yaml_in(root / PRE_COMMIT)).get("repos")):
        for hook in map(under, as_list(under(source).get("hooks"))):
            if hook.get("stages") != ["manual"]:
                scripts.append((str(hook.get("entry") or _tool_called(str(hook.get("id")))), "."))
    return _checks_in(scripts, root, own)


def _checks_in(scripts: list[Script], root: Path, own: OwnChecks) -> list[Expected]:
    found = {}
    for commands, folder in list(dict.fromkeys(scripts))[:_MAX_SCRIPTS]:
        cwd = root if "$" in folder or "\0" in folder else root / folder
        for first, *_ in parse(_EXPRESSION.sub("$value", commands), str(cwd)).pipelines:
            if first.captured or not Path(os.path.normpath(first.cwd)).is_relative_to(root):
                continue
            for expected in _expected_of(first, own):
                found[expected.part.tool] = expected
    return list(found.values())


def _expected_of(simple: Simple, own: OwnChecks) -> Iterator[Expected]:
    command = recognise(simple, own)
    for use in command.uses:
        part = CheckPart(tool=use.tool.name, category=use.tool.category)
        if (request := command.request) and part.tool not in BY_NAME:
            tasks = [name for name in request.tasks if category_by_name(name) == part.category]
            yield Expected(part, request.typed((tasks or request.tasks)[:1]))
        else:
            yield Expected(part, part.tool)


def _tool_called(name: str) -> str:
    """A hook or an action is named after its tool, as `ruff-format` and `ruff-action` are."""
    name = name.removesuffix("-action")
    spellings = (name, name.replace("-", " "))
    known = (each + verb for each in spellings for verb in ("", " check", " --check"))
    return next((each for each in known if each in BY_NAME), "")


def _of_github(root: Path) -> Iterator[Script]:
    for path in sorted((root / GITHUB).glob("*.y*ml")):
        workflow = under(yaml_in(path))
        if not _runs_for_each_change(workflow.get("on")):
            continue
        for job in map(under, under(workflow, "jobs").values()):
            usual = under(workflow, "defaults", "run") | under(job, "defaults", "run")
            if _counts(job):
                yield from _of_job(job, usual, root)


def _of_job(job: dict[str, Any], usual: dict[str, Any], root: Path) -> Iterator[Script]:
    steps = list(filter(_counts, map(under, as_list(job.get("steps")))))
    for name in dict.fromkeys(str(step.get("uses")) for step in steps):
        if re.fullmatch(r"\./[\w./-]+", name) and ".." not in name:  # an action of the project's
            for path in (root / name).glob("action.y*ml"):
                steps += map(under, as_list(under(yaml_in(path), "runs").get("steps")))

    for step in steps:
        folder = str((usual | step).get("working-directory") or ".")
        action = str(step.get("uses")).partition("@")[0].rpartition("/")[2]
        yield str(step.get("run") or _tool_called(action)), folder


def _counts(job_or_step: dict[str, Any]) -> bool:
    return job_or_step.get("if") is not False and not job_or_step.get("continue-on-error")


def _runs_for_each_change(events: Any) -> bool:
    """And not by the clock, by hand or for a tag."""
    names = {str(each) for each in (events if isinstance(events, dict) else as_list(events))}
    of_push = under(events, "push")
    is_for_tags = "tags" in of_push and "branches" not in of_push
    return bool(names & _FOR_EACH_CHANGE) or ("push" in names and not is_for_tags)


def _of_gitlab(root: Path) -> Iterator[Script]:
    jobs = under(yaml_in(root / GITLAB))
    files = sorted(root.rglob("*.y*ml"))
    for entry in as_list(jobs.get("include")):
        name = str(under(entry).get("local") or entry).lstrip("/")
        if name.endswith((".yml", ".yaml")) and ".." not in name:
            for path in files:
                if fnmatch(str(path.relative_to(root)), name.removeprefix("./")):
                    jobs = under(yaml_in(path)) | jobs

    for name, job in jobs.items():
        settings = _with_bases(under(job), jobs, _MAX_DEPTH)
        is_optional = settings.get("allow_failure") is True or settings.get("when") == "manual"
        if not str(name).startswith(".") and not is_optional:
            yield "\n".join(_lines_of(settings.get("script"), _MAX_DEPTH)), "."


def _with_bases(job: dict[str, Any], jobs: dict[str, Any], depth: int) -> dict[str, Any]:
    inherited: dict[str, Any] = {}
    for base in as_list(job.get("extends"))[:_MAX_DEPTH] if depth else ():
        inherited |= _with_bases(under(jobs, str(base)), jobs, depth - 1) if base else {}
    return inherited | job


def _lines_of(script: Any, depth: int) -> list[str]:
    """An anchor can put a list in a list."""
    lines: list[str] = []
    for item in as_list(script):
        if isinstance(item, str):
            lines.append(item)
        elif isinstance(item, list) and depth and len(lines) < _MAX_SCRIPTS:
            lines += _lines_of(item, depth - 1)
    return lines

"""Reads what a project's own files say that its tasks run. Nothing is ever run.

A file that cannot be parsed defines no task, and its tasks are then known by their names alone.
"""

import ast
import configparser
import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 1_000_000
DEFINES_TASKS = re.compile(
    r"(?i)(?:^|/)(?:(?:package|deno)\.json|(?:gnu)?makefile|\.?justfile|taskfile\.ya?ml|noxfile\.py"
    r"|(?:pyproject|pixi|tox|cargo|\.?mise|\.mise/config)\.toml|tox\.ini|setup\.cfg|\.?mise[-/]tasks/.*)$"
)
_MAX_FILES = 200  # of task scripts, or of a workspace's packages
_COMMAND_KEYS = ("cmd", "cmds", "run", "shell", "command", "commands")
_NEED_KEYS = ("depends", "deps", "depends-on", "task", "ref", "sequence", "composite", "chain")


@dataclass
class Task:
    needs: list[str] = field(default_factory=list)  # other tasks, or commands if there is no such
    commands: list[str] = field(default_factory=list)
    folder: str = "."


Tasks = dict[str, Task]


def text_of(path: Path) -> str:
    try:
        if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            return path.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        pass
    return ""


def _first_text(folder: Path, *names: str) -> str:
    return next(filter(None, (text_of(folder / name) for name in names)), "")


def _table(path: Path, *keys: str) -> dict[str, Any]:
    """What a JSON or TOML file holds under these keys."""
    parse = json.loads if path.suffix == ".json" else tomllib.loads
    try:
        return under(parse(text_of(path)), *keys)
    except (ValueError, RecursionError):
        return {}


def yaml_in(path: Path) -> Any:
    """A tag that we do not know, such as GitLab's `!reference`, reads as nothing."""
    from ruamel.yaml import YAML  # slow to load
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class Lenient(SafeConstructor):
        """A class of its own, since tags are registered on the class."""

    Lenient.add_multi_constructor("!", lambda *_: None)
    reader = YAML(typ="safe")
    reader.Constructor, reader.allow_duplicate_keys = Lenient, True
    try:
        return [None, *reader.load_all(text_of(path))][-1]  # a header of GitLab's can come first
    except (YAMLError, ValueError, TypeError, RecursionError):
        return None


def under(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _task(entry: Any) -> Task:
    """The runners that use JSON, TOML or YAML all write a task in much the same way."""
    task = Task()
    if isinstance(entry, dict):
        if isinstance(folder := entry.get("dir") or entry.get("cwd"), str) and "{" not in folder:
            task.folder = folder
    else:
        entry = {"run": entry}

    for key in _NEED_KEYS:
        _add_items(entry.get(key), task.needs, task)
    for key in _COMMAND_KEYS:
        _add_items(entry.get(key), task.commands, task)
    return task


def _add_items(items: Any, lines: list[str], task: Task) -> None:
    for item in as_list(items):
        if isinstance(item, str):
            lines.append(item)
        elif isinstance(item, list):  # a command, word by word
            lines.append(shlex.join(word for word in item if isinstance(word, str)))
        elif isinstance(item, dict):
            task.needs += _strings(item, _NEED_KEYS)
            task.commands += _strings(item, _COMMAND_KEYS)


def _strings(entry: dict[str, Any], keys: tuple[str, ...]) -> list[str]:
    return [entry[key] for key in keys if isinstance(entry.get(key), str)]


def _tasks(table: dict[str, Any]) -> Tasks:
    return {str(name): _task(entry) for name, entry in table.items()}


def of_package(folder: Path) -> Tasks:
    return _tasks(_table(folder / "package.json", "scripts"))


def of_deno(folder: Path) -> Tasks:
    return of_package(folder) | _tasks(_table(folder / "deno.json", "tasks"))


def of_make(folder: Path) -> Tasks:
    text = _first_text(folder, "GNUmakefile", "makefile", "Makefile").replace("\\\n", " ")
    variables = {"MAKE": "make"}
    for line in text.split("\n"):
        if found := re.match(r"(?:export )?(\w+) *[:?]?= *(.{0,200})", line):
            variables.setdefault(found[1], _expanded(found[2], variables)[:200])

    return _rules(_expanded(text, variables), r"([\w./-][\w./ -]*)::?(?![:=])(.*)")


def _expanded(text: str, variables: dict[str, str]) -> str:
    return re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], f"${found[1]}"), text)


def of_just(folder: Path) -> Tasks:
    text = _first_text(folder, "justfile", "Justfile", ".justfile").replace("\\\n", " ")
    return _rules(re.sub(r"\{\{[^{}\n]*\}\}", "$value", text), r"@?([\w-]+)(?: [^:]*)?:(?!=)(.*)")


def _rules(text: str, head: str) -> Tasks:
    """A head names tasks and what they need. The indented lines after it are their commands."""
    tasks: Tasks = {}
    current: list[Task] = []
    for line in text.split("\n"):
        if line[:1] in (" ", "\t"):
            for task in current:
                task.commands.append(line.strip().lstrip("@-+"))
        elif found := re.match(head, line):
            names = [name for name in found[1].split()[:20] if not name.startswith(".")]
            current = [tasks.setdefault(name, Task()) for name in names]
            needs, _, command = found[2].partition("#")[0].partition(";")
            for task in current:
                task.needs += re.findall(r"[\w./-]+", needs)
                task.commands.append(command)

    for task in tasks.values():
        task.needs = [need for need in task.needs if need in tasks]  # the rest are files or values
    return tasks


def of_mise(folder: Path) -> Tasks:
    tasks: Tasks = {}
    for name in ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"):
        for path in islice((folder / name).rglob("*"), _MAX_FILES):
            if text := text_of(path):
                words = path.relative_to(folder / name).with_suffix("").parts
                depends = "".join(re.findall(r"(?m)^# ?\[?MISE\]? depends=(.*)", text))
                task = Task(re.findall(r"[\w:.*-]+", depends), [text])
                tasks[":".join(words).removesuffix(":_default")] = task

    for name in (".config/mise.toml", ".mise/config.toml", ".mise.toml", "mise.toml"):
        tasks |= _tasks(_table(folder / name, "tasks"))
    return tasks


def of_taskfile(folder: Path) -> Tasks:
    """Task and taskipy both call their program `task`."""
    names = ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")
    file = next((folder / name for name in names if (folder / name).is_file()), None)
    return _tasks(under(file and yaml_in(file), "tasks")) or of_pyproject(folder)


def of_pyproject(folder: Path) -> Tasks:
    """The tasks of poe, pdm, rye, taskipy, pixi and hatch."""
    tool = _table(folder / "pyproject.toml", "tool")
    table = _table(folder / "pixi.toml", "tasks")
    for name in ("poe", "pdm", "rye", "taskipy", "pixi"):
        table |= under(tool, name, "tasks") | under(tool, name, "scripts")
    for name, environment in under(tool, "hatch", "envs").items():
        for script, entry in under(environment, "scripts").items():
            table[f"{name}:{script}"] = entry
            table.setdefault(script, entry)

    tasks = _tasks(table)
    for name, task in tasks.items():
        if isinstance(table[name], list):  # each line may name another task
            task.needs, task.commands = task.needs + task.commands, []
    return tasks


def of_tox(folder: Path) -> Tasks:
    """The commands of all environments that have none of their own stand under the empty name."""
    toml = _table(folder / "tox.toml") or _table(folder / "pyproject.toml", "tool", "tox")
    sections = {"": under(toml, "env_run_base"), **under(toml, "env")}

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(_first_text(folder, "tox.ini", "setup.cfg"))
    except configparser.Error:
        return {}
    for section in parser.sections():
        if section.partition(":")[0] == "testenv":
            sections[section.partition(":")[2]] = dict(parser[section])

    commands = {name: under(section).get("commands") for name, section in sections.items()}
    return _tasks({name: {"commands": lines} for name, lines in commands.items() if lines})


def of_nox(folder: Path) -> Tasks:
    try:
        module = ast.parse(text_of(folder / "noxfile.py"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    sessions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    return {node.name: Task(commands=list(_run_by(node))) for node in sessions}


def _run_by(session: ast.FunctionDef) -> Iterator[str]:
    for node in ast.walk(session):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "run":
            yield shlex.join(str(arg.value) for arg in node.args if isinstance(arg, ast.Constant))


def package_folder(root: Path, name: str) -> Path | None:
    """Where a workspace's package lies. It is named by its path, or as its manifest names it."""
    if "/" in name and not name.startswith("@"):
        return root / name

    above = [folder for folder in root.glob("[!.]*/") if folder.name != "node_modules"]
    folders = chain(above, *(folder.glob("*/") for folder in above))
    for folder in islice(filter(_has_manifest, folders), _MAX_FILES):
        manifest = _table(folder / "package.json") or _table(folder / "Cargo.toml", "package")
        declared = str(manifest.get("name"))
        if name in (declared, declared.rpartition("/")[2]):
            return folder
    return None


def _has_manifest(folder: Path) -> bool:
    return (folder / "package.json").is_file() or (folder / "Cargo.toml").is_file()

"""Settings, and how far a team's file is trusted."""

import re
import shlex
import tomllib
from typing import Annotated, Literal, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    ValidationError,
)

from lsp_recorder.model import formats
from lsp_recorder.model.base import Json, Model, RecorderError
from lsp_recorder.model.dialect import Server
from lsp_recorder.model.step_base import Privacy
from lsp_recorder.model.steps import Category

DAY = 86400
TEAM_FILE = ".lsp-recorder.toml"
_OPENNESS: tuple[Privacy, ...] = get_args(Privacy)


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"'{pattern}' is no regular expression: {error}") from None
    return pattern


def _splits(command: str) -> str:
    if not shlex.split(command):
        raise ValueError("a command cannot be empty")
    return command


Command = Annotated[str, AfterValidator(_splits)]
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Patterns = Annotated[list[Annotated[str, AfterValidator(_compiles)]], OneOrMany]


class Settings(Model):
    model_config = ConfigDict(extra="forbid")

    privacy: Privacy = "standard"
    redact: Patterns = []
    hint: bool = True
    symbols: bool = True
    mcp: bool = False
    checks: dict[Category, Annotated[list[Command], OneOrMany]] = {}
    evidence_gate: Literal["off", "remind", "require"] = "off"
    tell_agent: bool = False
    recall: bool = False
    servers: list[Server] = []
    trailers: bool = False
    sync_on_push: bool = False
    keep_days: NonNegativeInt = 30
    keep_activity_days: NonNegativeInt = 365
    max_store_mb: NonNegativeInt = 500


class UserSettings(Settings):
    """For all of a user's repositories."""

    exclude: Annotated[list[Annotated[str, Field(min_length=1)]], OneOrMany] = []


def parse_settings(content: bytes, source: str, kind: type[Settings] = Settings) -> Settings:
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
        version = values.pop("format", None)
        return kind.model_validate(formats.SETTINGS.read(values, version, source))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        problem = f"it is not valid TOML in UTF-8: {error}"
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        problem = f"{key}: {first['msg'].removeprefix('Value error, ')}"
        if first["type"] == "extra_forbidden":
            problem = f"'{key}' is no setting (known: {', '.join(kind.model_fields)})"
    raise RecorderError(f"Cannot use {source}: {problem}. Correct the file and run this again.")


def combine(team: Settings, local: Settings) -> Settings:
    """The user's settings, over those of the team's that need no consent."""
    offered = proposals(team, Settings())
    trusted = {key: value for key, value in _chosen(team).items() if key not in offered}
    combined = Settings(**{**trusted, **_chosen(local), **_added_up(team, local)})

    if team.privacy == "minimal":  # the notes go to the team's remote, so this one binds everyone
        combined.privacy = "minimal"
    return combined


def personal(user: Settings, local: Settings) -> Settings:
    """One repository's own settings, over those for all. Patterns and commands add up."""
    values = _chosen(user) | _chosen(local)
    values.pop("exclude", None)
    if user.redact or user.checks:
        values |= _added_up(user, local)
    return Settings(**values)


def _added_up(first: Settings, second: Settings) -> Json:
    checks = {
        key: first.checks.get(key, []) + second.checks.get(key, [])
        for key in first.checks | second.checks
    }
    return {"redact": first.redact + second.redact, "checks": checks}


def proposals(team: Settings, local: Settings) -> Json:
    """What the team's file asks for that only the user can turn on, and has not decided."""
    default = Settings()
    return {
        key: value
        for key, value in _chosen(team).items()
        if key not in local.model_fields_set
        and getattr(team, key) != getattr(default, key)
        and not _only_tightens(key, team)
    }


def _only_tightens(key: str, team: Settings) -> bool:
    if key == "privacy":
        return _OPENNESS.index(team.privacy) < _OPENNESS.index(Settings().privacy)
    return key in ("redact", "hint", "symbols", "checks")  # checks are recognised, never run


def _chosen(settings: Settings) -> Json:
    return settings.model_dump(exclude_unset=True)

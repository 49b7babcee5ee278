"""The version of each thing that we store or print, and the one place for migrations.

To change a format, add a function to its list that turns the version before into the new one.
Readers then take every older version, and leave a newer one alone.
"""

from collections.abc import Callable
from dataclasses import dataclass

from lsp_recorder.model.base import Json, RecorderError


@dataclass(frozen=True)
class Format:
    migrations: tuple[Callable[[Json], Json], ...] = ()  # the first one reads version 1

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def is_newer(self, version: object) -> bool:
        return isinstance(version, int) and version > self.version

    def can_read(self, version: object) -> bool:
        return isinstance(version, int) and 1 <= version <= self.version

    def upgraded(self, fields: Json, version: int) -> Json:
        for migrate in self.migrations[version - 1 :]:
            fields = migrate(fields)
        return fields

    def refuse_newer(self, version: object, what: str) -> None:
        if self.is_newer(version):
            raise RecorderError(
                f"{what} is in format {version}, and was left as it is. "
                "Upgrade lsp-recorder to use it."
            )

    def read(self, fields: Json, version: object, what: str) -> Json:
        """A whole file in today's form. One that names no version is of the first."""
        self.refuse_newer(version, what)
        return self.upgraded(fields, max(version, 1) if isinstance(version, int) else 1)


NOTE_LINE = Format()
JOURNAL_LINE = Format()
SESSION_STATE = Format()
SETTINGS = Format()
TASK_FILES = Format()
JSON_OUTPUT = Format()

"""Whether a command that we could not read could have been the tests."""

import os
import re

from lsp_recorder.shell.syntax import Simple
from lsp_recorder.shell.writes import runs_a_program

_SAYS_CHECK = re.compile(
    r"(?i)(?<![a-z])(?:tests?|specs?|checks?|verify|validate|ci|e2e|qa|smoke)(?![a-z])"
)
_SAYS_OTHER = re.compile(
    r"(?i)(?<![a-z])(?:fmt|format|gen|generate|codegen|install|add|remove|update|upgrade|sync"
    r"|clean|deploy|publish|release|bump|version|dev|start|serve|migrate|seed|docs?|help|init"
    r"|setup)(?![a-z])"
)
_INTERPRETERS = re.compile(r"python[\d.]*|node|bun|deno|tsx|ts-node|ruby|perl|php|(?:ba|z|da)?sh")
_INLINE = {"-c", "-e", "-p", "--eval", "-"}
_TEST_LIBRARIES = re.compile(r"pytest|unittest|doctest|node:test")
# Well-known programs that run tests only with a verb that says so, such as `cargo xtask ci`.
_WITH_VERBS = re.compile(r"go|cargo|rustup|npm|pnpm|yarn|uv|poetry|pdm|hatch|dotnet|mvn|gradlew?")
_NEVER_TEST = re.compile(
    r"apt|apt-get|brew|pip3?|venv|git|gh|jj|curl|wget|dig|code|open|man|sqlite3|yq|json\.tool"
    r"|biome|black|eslint|gofmt|goimports|golangci-lint|isort|prettier|ruff|rustc|rustfmt"
    r"|awk|sed|sort|find|patch|chmod|chown|mktemp|tar|gzip|zip|unzip|base64|md5|\w+sum|seq|uuidgen"
    r"|p?kill|pgrep|lsof|uname|whoami|hostname|id|env"
    r"|source|\.|export|unset|local|read|trap|break|continue|return|shift|:"
)
_WRAPPED_AND_HARMLESS = {"git", "gh", "jj", "grep", "rg", "cat", "ls", "find"}
_LONGEST_LABEL = 80


def unknown_label(simple: Simple) -> str | None:
    """How the `checks` setting would name the command. None if it cannot have been the tests."""
    if not is_unfamiliar(simple):
        return None
    if _INTERPRETERS.fullmatch(simple.program):
        return None if _starts_the_project(simple) else _interpreted(simple.argv)

    verbs = _leading_verbs(simple.argv[1:])
    if _WRAPPED_AND_HARMLESS.intersection(verbs):
        return None
    label = " ".join([_as_typed(simple.argv[0]), *verbs])[:_LONGEST_LABEL]
    if _SAYS_CHECK.search(" ".join([simple.program, *verbs])):
        return label
    if _WITH_VERBS.fullmatch(simple.program):
        return None
    return label if may_test(" ".join([simple.program, *verbs])) else None


def is_unfamiliar(simple: Simple) -> bool:
    return runs_a_program(simple) and not _NEVER_TEST.fullmatch(simple.program)


def may_test(name: str) -> bool:
    """A script or task could be the tests, unless its name says that it does something else."""
    return bool(_SAYS_CHECK.search(name)) or not _SAYS_OTHER.search(name)


def _starts_the_project(simple: Simple) -> bool:
    """`python -m shop`, where shop is the project's own package and no word speaks of checks."""
    if simple.argv[1:2] != ["-m"] or len(simple.argv) < 3:
        return False
    entry = os.path.join(*simple.argv[2].split("."), "__main__.py")
    is_own = any(os.path.isfile(simple.path(os.path.join(top, entry))) for top in ("", "src"))
    return is_own and not _SAYS_CHECK.search(" ".join(simple.argv))


def _interpreted(argv: list[str]) -> str | None:
    program = os.path.basename(argv[0])
    operands = [word for word in argv[1:] if not word.startswith("-")]
    if _INLINE.intersection(argv) or not operands:
        return program if _TEST_LIBRARIES.search(" ".join(argv)) else None

    script = operands[0]
    if _NEVER_TEST.fullmatch(script) or "-n" in argv or not may_test(os.path.basename(script)):
        return None
    words = [program, "-m", script] if "-m" in argv else [program, _as_typed(script)]
    return " ".join(words)[:_LONGEST_LABEL]


def _leading_verbs(arguments: list[str]) -> list[str]:
    """Only plain words are kept, so that a label holds no path, value or secret."""
    verbs = []
    for word in arguments[:2]:
        if not re.fullmatch(r"[a-z][a-z0-9:_-]{0,19}", word):
            break
        verbs.append(word)
    return verbs


def _as_typed(program: str) -> str:
    return os.path.basename(program) if program.startswith(("/", "~")) else program

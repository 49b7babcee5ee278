"""Holds gopls to the installed `go`, offline, and has it load the files behind build tags."""

import re
from pathlib import Path

from lsp_recorder.servers.launch import Launch, ServerError

_CONFINED = {
    "GOTOOLCHAIN": "local",  # go.mod can ask for another, to be downloaded
    "GOPROXY": "off",
    "GONOPROXY": "none",  # private modules would bypass the line above
    "GOVCS": "*:off",
    "GOSUMDB": "off",
    "CGO_ENABLED": "0",  # a source file's #cgo lines are arguments to the C compiler and pkg-config
    "GOPACKAGESDRIVER": "off",
    "GO_TELEMETRY_CHILD": "2",  # keeps the uploader, which outlives its parent, from starting
}
_ANALYSES = """
appends asmdecl assign atomic atomicalign bools buildtag cgocall composites copylocks
deepequalerrors defers deprecated directive embed errorsas fillreturns framepointer gofix hostport
httpresponse ifaceassert infertypeargs inline loopclosure lostcancel maprange modernize nilfunc
nilness nonewvars noresultvalues printf recursiveiter shift sigchanyzer simplifycompositelit
simplifyrange simplifyslice slog sortslice stdmethods stdversion stringintconv structtag
testinggoroutine tests timeformat unmarshal unreachable unsafeptr unusedfunc unusedparams
unusedresult unusedvariable unusedwrite waitgroup yield
"""
_CONSTRAINT = re.compile(rb"^//go:build (.*)", re.M)
_TAG = re.compile(r"(!?)\(*([\w.]+)")
# Tags that the toolchain sets by itself, or that mark files which are never built.
_NOT_THE_PROJECTS = re.compile(
    r"aix|android|darwin|dragonfly|\w+bsd|hurd|illumos|ios|js|linux|nacl|plan9|solaris|unix|wasip1"
    r"|windows|zos|386|(?:amd64|arm|loong|mips|ppc|riscv|s390|sparc|wasm)(?:\d|le|be|\.|$).*"
    r"|go1.*|goexperiment.*|cgo|gc|gccgo|race|msan|asan|boringcrypto|ignore|tools|generate"
)


def prepare(launch: Launch) -> None:
    launch.pass_on("GOPATH", "GOMODCACHE", "GOCACHE", "GOROOT")
    launch.env |= _CONFINED

    installation = launch.ask_tool(launch.trust.which("go"), "env", "GOROOT")
    if not installation:
        raise ServerError(launch.server.name, "needs go on PATH")
    launch.put_first_on_path(Path(installation, "bin"))  # past any version manager

    # We read only errors, and these would first go through every dependency for their warnings.
    launch.options.setdefault("staticcheck", False)
    launch.options.setdefault("analyses", dict.fromkeys(_ANALYSES.split(), False))

    if tags := _project_tags(launch):
        launch.options.setdefault("buildFlags", [f"-tags={','.join(tags)}"])


def environment(launch: Launch) -> list[Path] | None:
    """A module in the cache never changes, so the list of downloads stands for them."""
    launch.pass_on("GOPATH", "GOMODCACHE", "GOROOT")
    launch.env |= _CONFINED
    printed = launch.ask_tool(launch.trust.which("go"), "env", "GOROOT", "GOMODCACHE", "GOENV")
    if not printed:
        return None
    root, modules, settings = [*printed.split("\n"), "", ""][:3]
    return [Path(root, "VERSION"), Path(modules, "cache/download"), *map(Path, settings.split())]


def _project_tags(launch: Launch) -> list[str]:
    """Tags such as `integration`, which only add files. gopls knows nothing of those otherwise."""
    adding: set[str] = set()
    removing: set[str] = set()
    for path in launch.files:
        if not path.endswith(".go"):
            continue
        with (launch.root / path).open("rb") as file:
            constraint = _CONSTRAINT.search(file.read(4000))
        expression = constraint[1].decode(errors="replace") if constraint else ""
        for negation, tag in _TAG.findall(expression):
            (removing if negation else adding).add(tag)
    return sorted(tag for tag in adding - removing if not _NOT_THE_PROJECTS.fullmatch(tag))

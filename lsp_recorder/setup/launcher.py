"""The two shell scripts in the store, through which agents and git reach the package.

They are what keeps the agent and git working when the package or its Python is gone.
"""

import os
import shlex
import sys
from pathlib import Path

import lsp_recorder
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.capture import layout

_START = """\
import os, sys
sys.path.append(sys.argv[1])
try:
    from lsp_recorder.capture.entry import run
except Exception:
    sys.argv[3] == "proxy" and os.execvp(sys.argv[5], sys.argv[5:])
else:
    run(sys.argv[3:], sys.argv[2])"""

_LAUNCHER = """\
#!/bin/sh
# Written by `lsp-recorder init`. Without the package, a server runs bare and a hook does nothing.
python={python}
package={package}
store={store}
if [ -x "$python" ] && [ -r "$package/lsp_recorder/capture/entry.py" ]; then
  exec "$python" -I -S -c {start} "$package" "$store" "$@"
fi
if [ "$1" = proxy ]; then shift 2; exec "$@"; fi
cat >/dev/null
"""

# Sourced by each git hook, in a subshell, with $d as the store and the hook's name first.
_GIT_HOOK = """\
# Written by `lsp-recorder init`. Python starts only when a record can be concerned.
set +euf
in_agent={in_agent}
case $1 in
post-commit)
  for waiting in "$d"/inbox/* "$d"/waiting/* "$d"/spool/*/*.raw ""; do
    [ -e "$waiting" ] && break
  done
  [ -n "$waiting$in_agent" ] || exit 0 ;;
esac
set -- hook "$@"
. "$d/launcher"
"""


def write(store: Path) -> None:
    launcher = _LAUNCHER.format(
        python=shlex.quote(sys.executable),
        package=shlex.quote(str(Path(lsp_recorder.__file__).parents[1])),
        store=shlex.quote(str(store)),
        start=shlex.quote(_START),
    )
    variables = (adapter.session_variable for adapter in ADAPTERS.values())
    git_hook = _GIT_HOOK.format(in_agent="".join(f"${name}" for name in variables if name))
    for name, text in (("launcher", launcher), ("git-hook", git_hook)):
        layout.write_whole(str(store / name), os.fsencode(text))
    (store / "launcher").chmod(0o700)


def remove(store: Path) -> None:
    for name in ("launcher", "git-hook"):
        (store / name).unlink(missing_ok=True)


def problem(store: Path) -> str | None:
    text = layout.read_text(str(store / "launcher"))
    assigned = (row.partition("=") for row in text.split("\n")[2:5])
    values = {name: "".join(shlex.split(value)) for name, _, value in assigned}
    if not text:
        return "this repository is not set up"
    if values.get("store") != str(store):
        return f"the repository was set up at another path ({values.get('store')})"
    package = Path(values.get("package", "")) / "lsp_recorder/capture/entry.py"
    if not os.access(values.get("python", ""), os.X_OK) or not package.exists():
        return f"the installation that was set up is gone ({values.get('python')})"
    return None

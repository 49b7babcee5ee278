"""The two shell scripts through which agents and git reach the package.

They are what keeps the agent and git working when the package or its Python is gone.
"""

import os
import shlex
import sys
from pathlib import Path

import lsp_recorder
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.capture import layout
from lsp_recorder.capture.agent_habits import AGENT_VARIABLES
from lsp_recorder.capture.git_hook import SOURCE_FILE

# After an upgrade the package can be in another folder, which only `site` knows.
_START = """\
import os, sys
sys.path.append(sys.argv[1])
os.path.isdir(sys.argv[1] + "/lsp_recorder") or __import__("site").main()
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
if [ "$1" != proxy ]; then
  # A desktop program has few variables. It must find the servers and settings that `init` found.
  export PATH="$PATH:"{path}
  [ -n "${{XDG_CONFIG_HOME-}}" ] || export XDG_CONFIG_HOME={config}
fi
if [ -x "$python" ]; then
  exec "$python" -I -S -c {start} "$package" "$store" "$@"
fi
if [ "$1" = proxy ]; then shift 2; exec "$@"; fi
[ "$1" = mcp ] || cat >/dev/null
"""

# Sourced by each git hook, in a subshell, with $d as the store and the hook's name first.
_GIT_HOOK = """\
# Written by `lsp-recorder init`. Python starts only when a record can be concerned.
set +euf
in_agent={in_agent}
g=.git
[ -d $g ] || g=${{GIT_DIR:-$(git rev-parse --git-dir)}}
# The commits of a rebase are dealt with at its end, so that an aborted one changes nothing.
if [ -d "$g/rebase-merge" ] || [ -e "$g/rebase-apply/rebasing" ]; then
  [ "$1 $2" = "post-rewrite rebase" ] || exit 0
fi
any() {{
  for file; do [ -e "$file" ] && return; done
  return 1
}}
# Work that was abandoned waits for ever, and must not slow each later commit.
may_hold_waiting_work() (
  changed=$(git -c core.quotePath=false diff-tree -r -m --root HEAD) || exit 0
  case $changed in *\\"*) exit 0 ;; esac
  export LC_ALL=C
  words=$(printf '%s\\n' "$changed" | cut -f2; printf '%s\\n' "$changed" | cut -d' ' -f4)
  cat "$d"/waiting/* | tr '\\0' '\\n' | grep -qxF -e "$words"
  [ $? != 1 ]
)
case $1 in
prepare-commit-msg)
  # By post-commit, git has removed the files that say where this commit comes from.
  for source in "$g/CHERRY_PICK_HEAD" "$g/SQUASH_MSG"; do
    [ -f "$source" ] && exec cp "$source" "$g/{source_file}" 2>/dev/null
  done
  [ -f "$g/{source_file}" ] && rm -f "$g/{source_file}"
  # With reftable, a ref is no file.
  if [ -d "$g/reftable" ] && picked=$(git rev-parse -q --verify CHERRY_PICK_HEAD); then
    echo "$picked" 2>/dev/null >"$g/{source_file}"
    exit 0
  fi
  any "$d/settings.toml" {user_settings} && [ ! -f "$g/MERGE_HEAD" ] || exit 0
  wanted='trailers.*true'
  if [ -n "$in_agent" ] || any "$d"/inbox/* "$d"/waiting/*; then
    wanted="$wanted|evidence_gate.*require"
  fi
  grep -Eqs "^[^#]*($wanted)" "$d/settings.toml" {user_settings} || exit 0 ;;
commit-msg)
  # For a message that was typed in the editor, after prepare-commit-msg.
  grep -q '^Session-Duration: ' "$2" && exit 0 ;;
post-commit)
  if [ -z "$in_agent" ] && ! any "$g"/lsp-recorder-* "$d"/inbox/* "$d"/spool/*/*.raw &&
    ! {{ any "$d"/waiting/* && may_hold_waiting_work 2>/dev/null; }}; then
    [ -e "$g/ORIG_HEAD" ] || [ -d "$g/reftable" ] || exit 0
    git log -g -20 --no-show-signature --format=%gs HEAD 2>/dev/null | {{
      while read -r action; do
        case $action in
        commit* | checkout* | "reset: moving to HEAD") ;;
        reset:*) exit 0 ;;
        *) exit 1 ;;
        esac
      done
      exit 1
    }} || exit 0
  fi ;;
esac
set -- hook "$@"
[ ! -r {launcher} ] || . {launcher}
"""


def write(folder: Path) -> None:
    """The folder is a store, or the user's own."""
    on_path = [entry for entry in os.get_exec_path() if os.path.isabs(entry)]
    text = _LAUNCHER.format(
        python=shlex.quote(sys.executable),
        package=shlex.quote(str(Path(lsp_recorder.__file__).parents[1])),
        store=shlex.quote(str(folder)),
        path=shlex.quote(os.pathsep.join(filter(_is_in_no_project, on_path)) or os.defpath),
        config=shlex.quote(layout.user_config()),
        start=shlex.quote(_START),
    )
    layout.write_whole(str(folder / "launcher"), os.fsencode(text))
    (folder / "launcher").chmod(0o700)


def write_git_hook(store: Path, launcher: Path | None = None) -> None:
    """By default it starts the store's own launcher."""
    variables = [each.session_variable for each in ADAPTERS.values() if each.session_variable]
    text = _GIT_HOOK.format(
        source_file=SOURCE_FILE,
        in_agent="".join(f"${name}" for name in variables),
        user_settings=shlex.quote(layout.user_settings()),
        launcher=shlex.quote(str(launcher)) if launcher else '"$d/launcher"',
    )
    layout.write_whole(str(store / "git-hook"), os.fsencode(text))
    layout.write_whole(str(store / AGENT_VARIABLES), "\n".join(variables).encode())


def _is_in_no_project(folder: str) -> bool:
    """An environment that happened to be active must not follow the user everywhere."""
    return not os.path.exists(f"{folder}/../pyvenv.cfg") and not folder.endswith("/.bin")


def remove(store: Path) -> None:
    for name in ("launcher", "git-hook", AGENT_VARIABLES):
        (store / name).unlink(missing_ok=True)


def is_written(store: Path) -> bool:
    return bool(layout.read_text(str(store / "launcher")))


def problem(store: Path) -> str | None:
    text = layout.read_text(str(store / "launcher"))
    assigned = (row.partition("=") for row in text.split("\n")[2:5])
    values = {name: "".join(shlex.split(value)) for name, _, value in assigned}
    if not text:
        return "this repository is not set up"
    if values.get("store") != str(store):
        return f"it was set up at another path ({values.get('store')})"
    package = Path(values.get("package", "")) / "lsp_recorder/capture/entry.py"
    if not os.access(values.get("python", ""), os.X_OK) or not package.exists():
        return f"the installation that was set up is gone ({values.get('python')})"
    return None

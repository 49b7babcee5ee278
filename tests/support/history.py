"""Writes a long or dated history with its notes, in the shape that the recorder gives them."""

import json
import os
import subprocess
import time

DAY = 86400


def _import(project, parts):
    subprocess.run(
        ["git", "fast-import", "--quiet", f"--export-marks={project.root}/.git/marks"],
        cwd=project.root,
        env=project.world.env,
        input=b"".join(parts),
        check=True,
    )
    return [row.split()[1] for row in project.read(".git/marks").splitlines()]


def _data(text):
    return b"data %d\n%b\n" % (len(os.fsencode(text)), os.fsencode(text))


def _head(ref, when, mark=b""):
    return b"commit %b\n%bcommitter Dev <dev@example.com> %d +0000\n" % (ref, mark, when)


def add_history(project, changes):
    """Each change has `files`, and may have `days` (ago), `subject`, `entry` and `steps`."""
    parts, now = [], time.time()
    for number, change in enumerate(changes, 1):
        change["time"] = now - change.get("days", 0) * DAY - 60
        parts += [_head(b"refs/heads/main", change["time"], b"mark :%d\n" % number)]
        parts += [_data(change.get("subject", "Work")), b"from refs/heads/main^0\n" * (number == 1)]
        for path in change["files"]:
            parts += [b"M 100644 inline %b\n" % os.fsencode(path), _data(f"{now} {number}\n")]
    commits = _import(project, parts)
    project.git("reset", "-q", "--hard")

    ref = "refs/notes/lsp-recorder-process"
    parts = [_head(ref.encode(), now), _data("Update records")]
    parts += [b"from %b^0\n" % ref.encode()] * bool(project.git("for-each-ref", ref))
    for commit, change in zip(commits, changes, strict=True):
        if "entry" in change:
            path = f"{commit[:2]}/{commit[2:]}".encode()
            parts += [b"M 100644 inline %b\n" % path, _data(_note(commit, change))]
    _import(project, parts)
    return commits


def _note(commit, change):
    session, when = f"s-{commit[:12]}", change["time"]
    entry = {"kind": "activity", "agent": "codex", "ended": when, "calls": 10}
    entry |= {"paths": {"backend": change["files"]}, **change["entry"]}
    lines = [{"kind": "session", "id": session, "agent": entry["agent"], "files": change["files"]}]
    for number, step in enumerate([entry, *change.get("steps", ())]):
        stamp = {"id": f"{commit[:10]}{number:02}", "session": session, "time": when - 30 + number}
        lines.append(stamp | step)
    return "".join(
        json.dumps({"v": 1, "rev": 1, "commit": commit, **line}) + "\n" for line in lines
    )

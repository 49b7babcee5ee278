"""Runs a task's gates on its committed head, outside any agent, and writes the evidence."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lsp_recorder.annotating.annotate import add_to_commit
from lsp_recorder.git.history import commits_in
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError, stable_id
from lsp_recorder.model.steps import Gate, Step
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.notes.read import combined, records_of
from lsp_recorder.review.evidence import add_findings
from lsp_recorder.review.gate import gate_of
from lsp_recorder.review.subject import Subject
from lsp_recorder.tasks.commands import CommandRunner, SetupError
from lsp_recorder.tasks.environment import Environment
from lsp_recorder.tasks.packet import write_packet
from lsp_recorder.tasks.records import contract_step
from lsp_recorder.tasks.state import GateRun
from lsp_recorder.tasks.task import Task, open_task


def check(task: Task, seconds: float, progress: Callable[[str], None]) -> Task:
    """The task is not locked while its commands run. Gives it as it stands afterwards."""
    if task.head is None:
        raise RecorderError(
            f"Task {task.id} has no branch yet. Run `lsp-recorder task start {task.id}`."
        )
    changed = task.paths_between(task.base, task.head)
    outside = [path for path in changed if not task.contract.permits(path)]
    verdict = GateRun(
        head=task.head,
        contract=stable_id(task.text),
        results=[],
        changed=changed,
        outside=outside,
        failures=[],
        risks=[],
        findings=[],
    )

    files = _diff_gates(task, verdict)
    with _checkout_of_head(task, verdict) as folder:
        files |= _acceptance_gates(CommandRunner(task, folder, seconds, progress), verdict)
    rows = (f"{_cell(name)}\t{status}\n" for name, status in verdict.results)
    files["acceptance.tsv"] = "".join(rows)
    _review_gate(task, verdict, seconds, progress)

    with open_task(task.workspace, task.id) as task:
        _conclude(task, verdict, files)
    return task


def _acceptance_gates(runner: CommandRunner, verdict: GateRun) -> dict[str, str]:
    """Gives the logs, by file name."""
    task, clean = runner.task, runner.task.workspace.redactor.text
    try:
        if runner.folder != task.worktree or task.state.set_up_by != task.contract.setup:
            runner.set_up()
    except SetupError as error:
        verdict.failures.append(clean(str(error)).partition(":\n")[0] + ". See 00-setup.log")
        return {"00-setup.log": clean(str(error))}

    logs = {}
    for number, (name, command) in enumerate(task.contract.acceptance, 1):
        runner.progress(f"Running {name}")
        status, printed = runner.run(command)
        label = clean(" ".join(name.split()))
        verdict.results.append((label, status))
        if status:
            verdict.failures.append(f"{label} {runner.ending(status)}")
        slug = "-".join(re.findall(r"\w+", label))[:40]
        logs[f"{number:02}-{slug}.log"] = clean(f"$ {command}\n{printed}")

    # Afterwards, since a command may have made the link.
    if problem := Environment(task.repo, runner.folder).stray_link():
        verdict.failures.append(problem)
    return logs


def _diff_gates(task: Task, verdict: GateRun) -> dict[str, str]:
    repo, span = task.repo, (task.base, verdict.head)
    if not repo.is_ancestor(*span):
        verdict.failures.append(f"the head does not come from the base {task.base[:7]}")
    if verdict.outside:
        verdict.failures.append(f"outside the scope: {', '.join(verdict.outside[:10])}")
    own = [
        f":(top,exclude,literal){path}"
        for path in verdict.changed
        if task.contract.is_own_file(path)
    ]
    spaces = repo.attempt(
        "diff", "--no-color", "--no-ext-diff", "--check", *span, "--", ":(top)", *own
    )
    if spaces.returncode:
        verdict.failures.append("git diff --check found white space errors or conflict markers")
    if len(own) == len(verdict.changed):
        verdict.risks.append("The branch changes nothing.")
    if not task.state.pin:
        verdict.risks.append(
            f"No pinned contract was at hand. It came from {task.source}, "
            "which the branch could have changed."
        )
    elif (
        task.worktree
        and (task.worktree / task.contract.folder / "task.yaml").is_file()
        and (task.worktree / task.contract.folder / "task.yaml").read_bytes()
        != task.text.encode("latin-1")
    ):
        verdict.risks.append("task.yaml was edited after it was pinned. The pinned one was used.")
    return {
        "diff-check.log": task.workspace.redactor.text(spaces.stdout.decode(errors="replace")),
        "changed-paths.txt": repo.run("diff-tree", "-r", "--name-only", "--no-renames", *span),
        "diff-stat.txt": repo.run("diff-tree", "-r", "-M", "--stat", *span),
    }


@contextmanager
def _checkout_of_head(task: Task, verdict: GateRun) -> Iterator[Path]:
    """A checkout that is clean at the head has its dependencies, so it beats a new one."""
    for root in filter(None, dict.fromkeys([task.worktree, task.repo.root])):
        repo = Repo.at(root)
        if repo.commit_id("HEAD") == verdict.head:
            if not task.uncommitted_in(root):
                yield root
                return
            verdict.risks.append(
                "There is uncommitted work. The gates ran on a fresh checkout without it."
            )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # A clone, since a worktree would stay registered after a crash.
        task.repo.run(
            "clone", "-q", "--shared", "--no-checkout", str(task.repo.common_dir), f"{scratch}/head"
        )
        Repo.at(f"{scratch}/head").run("checkout", "-q", "--detach", verdict.head)
        yield Path(scratch, "head")


def _review_gate(
    task: Task, verdict: GateRun, seconds: float, progress: Callable[[str], None]
) -> None:
    """The record's own findings are always listed. A server is asked only for `fail_on`."""
    commits = commits_in(task.repo, f"{task.base}..{verdict.head}")
    with caught_up(task.workspace):
        record = add_findings(task.workspace, combined(records_of(task.workspace, commits)))
    if task.contract.fail_on and commits:
        from lsp_recorder.review.run import review

        result = review(Subject.of_commits(task.workspace, commits), seconds, progress)
        record = result.record
        record.findings = [
            f for f in record.findings if not task.contract.is_own_file(f.path or "")
        ]
        status, words = gate_of(result, set(task.contract.fail_on))
        verdict.failures += [f"review: {words}"] * bool(status)
        verdict.risks += [f"Not searched: {gap}" for gap in result.not_searched]
    else:
        verdict.risks += [
            "No language server was asked for callers. See `lsp-recorder review`."
        ] * bool(commits)
    for finding in (finding for finding in record.findings if not finding.dismissed):
        place = ":".join(str(part) for part in (finding.path, finding.line) if part)
        verdict.findings.append(" ".join(filter(None, (finding.kind.name, place, finding.message))))


def _conclude(task: Task, verdict: GateRun, files: dict[str, str]) -> None:
    point = task.state.checkpoint
    for old in (name for name in point.evidence if re.fullmatch(r"evidence/\d+-[\w-]*\.log", name)):
        task.remove(old)
    for name, text in files.items():
        task.write(f"evidence/{name}", text.encode(errors="replace"))
    point.evidence = [
        *(f"evidence/{name}" for name in sorted(files)),
        *(n for n in point.evidence if "/artifacts/" in n),
    ]
    task.state.verdict = verdict
    if point.status != "blocked" and not (point.status == "accepted" and task.passed):
        point.status = "needs-review" if task.passed else "running"
    task.save()
    write_packet(task)
    results = [
        *verdict.results,
        ("scope", int(bool(verdict.outside))),
        ("git diff --check", int(bool(files["diff-check.log"]))),
    ]
    gates: list[Step] = [
        Gate(
            id=stable_id("gate", task.id, number),
            session="",
            time=time.time() + number / 1e5,
            task=task.id,
            name=name,
            exit_code=status,
        )
        for number, (name, status) in enumerate(results)
    ]
    if verdict.head != task.base:
        with caught_up(task.workspace) as held:
            add_to_commit(held, [contract_step(task), *gates], verdict.head)


def _cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text[:1] in "=+-@" else text

"""The action's own program, against a bare remote and a stand-in for GitHub's API on loopback."""

import json
import sys
import threading

import pytest
from ruamel.yaml import YAML

from tests.support.github import GitHub
from tests.support.player import Player
from tests.support.world import ROOT, prompts


class PullRequest:
    def __init__(self, world, project, api):
        self.world, self.project, self.api, self.runs = world, project, api, 0
        self.remote = world.bare()
        project.sh(
            f"git remote add origin {self.remote.root} && git push -q origin main && git checkout -qb topic"
        )
        Player(project, "Note").write("note.py", "note = 1\n")
        project.commit("Note")
        Player(project, "Tax").edit("shop/pricing.py", "list[int])", "list[int], tax: int)")
        project.commit("Tax")
        project.git("push", "-q", "origin", "HEAD:refs/pull/1/head")
        origin = {"full_name": "team/shop", "clone_url": str(self.remote.root)}
        self.event = {
            "number": 1,
            "state": "open",
            "base": {"sha": project.head("main"), "repo": origin},
            "head": {"sha": project.head(), "ref": "topic", "repo": origin},
        }

    def run(self, status=0, install=":", event=None, **inputs):
        self.runs += 1
        runner = self.world.clone(self.remote.root.as_uri(), f"runner{self.runs}", "--depth=1")
        runner.sh(install)
        runner.write("../event.json", json.dumps(event or {"pull_request": self.event}))
        env = {
            "GITHUB_EVENT_PATH": "../event.json",
            "GITHUB_STEP_SUMMARY": "../summary.md",
            "GITHUB_API_URL": self.api.url,
            "GITHUB_REPOSITORY": "team/shop",
            "GIT_CONFIG_GLOBAL": "/dev/null",
            **{
                f"INPUT_{name.upper()}": value
                for name, value in {"token": "writer", **inputs}.items()
            },
        }
        return runner.run(
            sys.executable, "-m", "lsp_recorder.action", env=env, status=status
        ).stdout


@pytest.fixture
def pull(world, project):
    with GitHub(world) as api:
        yield PullRequest(world, project, api)
        api.shutdown()


@pytest.mark.matrix
def test_one_comment_is_kept_up_to_date_and_late_notes_are_waited_for(pull):
    pull.run(fail_on="unseen-caller")
    assert "There is no record of what was read" in pull.api.comments[1]["body"]
    late = threading.Timer(3, pull.project.cli, ["sync"])
    late.start()
    printed = pull.run(1, fail_on="unseen-caller", wait_seconds="120").splitlines()
    late.join()
    person, ours = pull.api.comments
    assert person["body"].endswith("by a person")
    link = f"https://github.com/team/shop/blob/{pull.project.head()}/shop/cart.py#L5"
    shown, _, folded = ours["body"].partition("<details>")
    assert f"[`shop/cart.py:5`]({link})  `return str(total(prices))`" in shown
    assert "\nNeeds a fix." in shown and "Branch topic: 2 commits" in shown
    assert "\n  - Tax\n" in shown and "ty " in folded

    [annotation, outcome] = printed
    assert annotation.startswith(
        "::error file=shop/cart.py,line=5,title=total now requires tax (shop/pricing.py%3A1)::"
    )
    assert outcome == "Failed on: unseen-caller."


def test_a_forks_notes_are_read_and_its_read_only_token_fails_nothing(world, pull):
    fork = world.bare("fork.git")
    pull.project.sh(f"git push -q {fork.root} topic && lsp-recorder sync {fork.root}")
    pull.event["head"]["repo"] = {"full_name": "other/shop", "clone_url": str(fork.root)}
    assert "A fork's token is read-only" in pull.run(token="reader")
    assert "the agent never saw it" in (world.folder / "summary.md").read_text()


@pytest.mark.parametrize(
    ("merge", "expected"),
    [
        ("git merge --squash FETCH_HEAD && git commit -m Both", [[], ["Note", "Tax"]]),
        ("git cherry-pick ..FETCH_HEAD", [["Note"], ["Tax"]]),
    ],
    ids=["squash", "rebase"],
)
@pytest.mark.parametrize("names_commit", [True, False])
def test_a_merge_takes_the_records_along(world, pull, merge, expected, names_commit):
    pull.project.cli("sync")
    forge = world.clone(pull.remote.root, "forge")
    forge.sh(
        f"git commit --allow-empty -m other && git fetch origin refs/pull/1/head && {merge} && git push"
    )
    pull.event |= {"state": "closed", "merged": True}
    pull.event["base"]["ref"] = "main"
    if names_commit:
        pull.event["merge_commit_sha"] = forge.head()
    pull.run()
    forge.cli("sync", "--fetch")
    assert [prompts(forge.report(commit)) for commit in ("HEAD~", "HEAD")] == expected


def test_what_the_workflow_installed_from_the_branch_is_not_run(world, pull):
    server = "node_modules/.bin/pyright-langserver"
    world.script("trap", f": > {world.folder}/ran")
    install = f"mkdir -p node_modules/.bin && cp {world.bin}/trap {server}"
    assert "Failed on: new-error" in pull.run(1, install=install, fail_on="new-error")
    assert not (world.folder / "ran").exists()


@pytest.mark.parametrize("merge", ["merge --no-ff", "merge --squash"])
@pytest.mark.matrix
def test_a_merge_queues_group_is_reviewed_with_the_records_of_its_branch(world, pull, merge):
    pull.project.cli("sync")
    forge = world.clone(pull.remote.root, "forge")
    forge.sh(f"git fetch origin refs/pull/1/head && git {merge} --no-commit FETCH_HEAD")
    forge.sh("git commit -m Queued && git push origin HEAD:refs/heads/gh-readonly-queue/main/pr-1")
    group = {"base_sha": forge.head("HEAD~"), "head_sha": forge.head()}
    printed = pull.run(1, event={"merge_group": group}, fail_on="unseen-caller")
    assert "Failed on: unseen-caller" in printed and len(pull.api.comments) == 1
    assert "Tax" in (world.folder / "summary.md").read_text()


@pytest.mark.matrix
def test_the_token_reaches_a_private_repository_and_is_written_nowhere(world, pull):
    pull.project.cli("sync")
    private = f"git remote set-url origin {pull.api.url}/remote.git"
    assert "git fetch failed" in pull.run(2, install=private, token="reader")
    pull.run(1, install=private, fail_on="unseen-caller")
    assert "extraheader" not in (world.folder / "runner2/.git/config").read_text()


@pytest.mark.matrix
def test_a_personal_token_and_a_failed_answer_still_leave_one_comment(pull):
    pull.api.faults = [(502, {}), (429, {"Retry-After": "1"})]
    assert "Could not comment" not in pull.run(token="personal")
    pull.api.faults = [(502, {})] * 4
    printed = pull.run(token="personal")
    assert "GitHub answered 502: Bad Gateway" in printed and "fork" not in printed
    assert [each["user"]["login"] for each in pull.api.comments] == ["stranger", "maintainer"]
    assert "needs `pull-requests: write`" in pull.run(token="reader")


@pytest.mark.matrix
def test_the_servers_of_the_base_branch_need_consent(world, pull):
    world.script("own-server", f": > {world.folder}/ran; exec ty server")
    world.offer("ty")
    row = 'name = "own"\ncommand = ["own-server"]\nextensions = {".py" = "python"}\ndiagnostics = "pull"'
    pull.project.sh("git checkout -q main")
    pull.project.write(".lsp-recorder.toml", f"[[servers]]\n{row}\n")
    pull.event["base"]["sha"] = pull.project.commit("Our server")
    pull.project.git("push", "-q", "origin", "main")

    assert "use-servers: true" in pull.run() and not (world.folder / "ran").exists()
    assert "Failed on: new-error" in pull.run(1, use_servers="true", fail_on="new-error")
    assert (world.folder / "ran").exists()


@pytest.mark.matrix
def test_the_copy_for_code_scanning_is_successful_and_has_no_dismissed_finding(world, pull):
    project = pull.project
    project.write("cart.vue", "<p></p>\n")
    pull.event["head"]["sha"] = project.commit("A language that we cannot search")
    project.git("push", "-q", "origin", "HEAD:refs/pull/1/head")
    [error] = [f for f in project.json("review", "main..")["findings"] if f["kind"] == "new-error"]
    project.cli("review", "main..", "--dismiss", error["id"], "--reason", "Dead code")
    project.cli("sync")
    pull.run(sarif_file="../out/review.sarif")

    def facts(text):
        [run] = json.loads(text)["runs"]
        kinds = {result["ruleId"] for result in run["results"]}
        return (
            run["invocations"][0]["executionSuccessful"],
            "new-error" in kinds,
            "unseen-caller" in kinds,
        )

    assert facts((world.folder / "out/review.sarif").read_text()) == (True, False, True)
    assert facts(project.cli("review", "main..", "--format", "sarif").stdout) == (False, True, True)


def test_a_runners_old_python_is_passed_over(world, project):
    choose = YAML(typ="safe").load(ROOT / "action.yml")["runs"]["steps"][0]["run"]
    for name in ("python3", "python3.14", "python3.13", "python3.11"):
        world.script(name, "exit 1")
    world.script("python3.12", f'exec {sys.executable} "$@"')
    project.run("bash", "-eo", "pipefail", "-c", choose, env={"GITHUB_OUTPUT": "../output"})
    assert project.read("../output") == f"python-path={world.bin}/python3.12\n"

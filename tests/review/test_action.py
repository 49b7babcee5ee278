"""The action's own program, against a bare remote and a stand-in for GitHub's API on loopback."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.player import Player
from tests.support.world import prompts


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, self.server.comments)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != "Bearer writer":
            return self.answer(403, {})
        if self.command == "POST":
            self.server.comments.append(
                {"id": len(self.server.comments), "user": {"type": "Bot"}, **body}
            )
        else:
            self.server.comments[int(self.path.rpartition("/")[2])].update(body)
        return self.answer(200, {})

    do_PATCH = do_POST

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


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

    def run(self, status=0, install=":", **inputs):
        self.runs += 1
        runner = self.world.clone(self.remote.root.as_uri(), f"runner{self.runs}", "--depth=1")
        runner.sh(install)
        runner.write("../event.json", json.dumps({"pull_request": self.event}))
        env = {
            "GITHUB_EVENT_PATH": "../event.json",
            "GITHUB_STEP_SUMMARY": "../summary.md",
            "GITHUB_API_URL": f"http://127.0.0.1:{self.api.server_port}",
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
    with HTTPServer(("127.0.0.1", 0), Api) as api:
        api.comments = [
            {"id": 0, "user": {"type": "User"}, "body": "<!-- lsp-recorder --> by a person"}
        ]
        threading.Thread(target=api.serve_forever, daemon=True).start()
        yield PullRequest(world, project, api)
        api.shutdown()


def test_one_comment_is_kept_up_to_date_and_late_notes_are_waited_for(pull):
    pull.run(fail_on="unseen-caller")
    assert "there is no record of what was read" in pull.api.comments[1]["body"]
    late = threading.Timer(3, pull.project.cli, ["sync"])
    late.start()
    printed = pull.run(1, fail_on="unseen-caller", wait_seconds="120").splitlines()
    late.join()
    person, ours = pull.api.comments
    assert person["body"].endswith("by a person")
    link = f"https://github.com/team/shop/blob/{pull.project.head()}/shop/cart.py#L5"
    shown, _, folded = ours["body"].partition("<details>")
    assert f"[`shop/cart.py:5`]({link})  `return str(total(prices))`" in shown
    assert "**Needs a fix:**" in shown and "Branch topic: 2 commits" in shown
    assert "\n  - Tax\n" in shown and "pyright" in folded

    [annotation, outcome] = printed
    assert annotation.startswith(
        "::error file=shop/cart.py,line=5,title=total now requires tax (shop/pricing.py%3A1)::"
    )
    assert outcome == "Failed on: unseen-caller."


def test_a_forks_notes_are_read_and_its_read_only_token_fails_nothing(world, pull):
    fork = world.bare("fork.git")
    pull.project.sh(f"git push -q {fork.root} topic && lsp-recorder sync {fork.root}")
    pull.event["head"]["repo"] = {"full_name": "other/shop", "clone_url": str(fork.root)}
    assert "::warning::Could not comment" in pull.run(token="reader")
    assert "unseen-caller" in (world.folder / "summary.md").read_text()


@pytest.mark.parametrize(
    ("merge", "expected"),
    [
        ("git merge --squash FETCH_HEAD && git commit -m Both", [[], ["Note", "Tax"]]),
        ("git cherry-pick ..FETCH_HEAD", [["Note"], ["Tax"]]),
    ],
    ids=["squash", "rebase"],
)
def test_a_merge_takes_the_records_along(world, pull, merge, expected):
    pull.project.cli("sync")
    forge = world.clone(pull.remote.root, "forge")
    forge.sh(
        f"git commit --allow-empty -m other && git fetch origin refs/pull/1/head && {merge} && git push"
    )
    pull.event |= {"state": "closed", "merged": True, "merge_commit_sha": forge.head()}
    pull.run()
    forge.cli("sync", "--fetch")
    assert [prompts(forge.report(commit)) for commit in ("HEAD~", "HEAD")] == expected


def test_what_the_workflow_installed_from_the_branch_is_not_run(world, pull):
    server = "node_modules/.bin/pyright-langserver"
    world.script("trap", f": > {world.folder}/ran")
    install = f"mkdir -p node_modules/.bin && cp {world.bin}/trap {server}"
    assert "Failed on: new-error" in pull.run(1, install=install, fail_on="new-error")
    assert not (world.folder / "ran").exists()

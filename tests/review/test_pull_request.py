"""A branch's description, and its review for GitLab."""

import json
import re

import pytest
from ruamel.yaml import YAML

from tests.support.transcripts import Clock, OldClaude
from tests.support.world import ROOT, SHOP


@pytest.fixture
def branch(world):
    project = world.project(files={**SHOP, "ty.toml": ""})
    clock = Clock(project)
    project.git("checkout", "-qb", "tax")
    agent = OldClaude(project, clock, "Why is shop/pricing.py so short?")
    agent.read("shop/pricing.py")
    agent.say("It only adds.")
    agent.row("user", "Charge tax on every order, and tell @everyone about it")
    agent.choose("Which rate?", ["A constant", "An argument"], "An argument")
    agent.edit("shop/pricing.py", "list[int])", "list[int], rate: int)")
    agent.commit("Tax")
    project.write("a_test.py", "A = 1\n")
    project.write("shop/big.py", "B = 1\n" * 30)
    clock.commit(project, "By hand")
    project.cli("import")
    return project


def titles_in(text):
    return [title.partition(" (")[0] for title in re.findall(r"^#### (.*)", text, re.M)]


def test_a_range_as_markdown_is_a_description_and_the_comment_has_the_same_outline(branch):
    text = branch.cli("report", "main..HEAD", "--format", "markdown").stdout
    titles = ["Asked", "Decided, and ruled out", "Blind spots", "Not checked", "Read first"]
    assert titles_in(text) == titles
    assert "  - Charge tax on every order" in text and "@everyone" not in text
    assert "By hand (no record)" in text and "Not chosen: A constant" in text
    assert "- No tests ran." in text and "`lsp-recorder" not in text
    to_read = re.findall(r"^- `([^:`]+)", text.partition("Read first")[2], re.M)
    assert to_read == ["shop/pricing.py", "shop/big.py", "a_test.py"]

    comment = branch.cli("review", "main..HEAD", "--format", "markdown").stdout
    assert [each for each in titles_in(comment) if each in titles] == titles
    assert "shop/cart.py:5" in comment.partition("#### Problems")[2]
    assert (
        "no commit" in branch.cli("report", "HEAD..HEAD", "--format", "markdown", status=2).stderr
    )


def test_the_manuals_gitlab_job_writes_a_code_quality_report(world, branch):
    remote = world.bare()
    branch.git("remote", "add", "origin", remote.root)
    branch.git("push", "-q", "origin", "main", "tax")
    branch.cli("import", "--share")
    branch.cli("sync")
    runner = world.clone(remote.root, "runner", "--branch", "tax")

    manual = "".join(path.read_text() for path in sorted((ROOT / "docs").rglob("*.md")))
    [block] = [each for each in manual.split("```yaml\n")[1:] if "codequality:" in each]
    [job] = YAML(typ="safe").load(block.partition("```")[0]).values()
    for line in job["script"]:
        runner.sh(line, env={"CI_MERGE_REQUEST_DIFF_BASE_SHA": branch.head("main")})

    entries = json.loads(runner.read(job["artifacts"]["reports"]["codequality"]))
    keys = {"description", "check_name", "fingerprint", "severity", "location"}
    assert all(set(each) == keys for each in entries)
    assert len({each["fingerprint"] for each in entries}) == len(entries)
    [caller] = [each for each in entries if each["check_name"] == "unseen-caller"]
    assert caller["location"] == {"path": "shop/cart.py", "lines": {"begin": 5}}
    assert caller["severity"] == "major" and "now requires" in caller["description"]
    assert {each["severity"] for each in entries} <= {"info", "minor", "major"}


def test_a_description_has_what_a_review_of_the_same_commits_found(branch):
    def description():
        return branch.cli("report", "main..HEAD", "--format", "markdown").stdout

    branch.cli("review", "main..HEAD")
    assert "shop/cart.py:5" in description().partition("#### Problems")[2]
    assert "language server" not in description().partition("#### Not checked")[2]

    branch.cli("review", "--dismiss", "shop/cart.py:5", "--reason", "Dead code")
    assert "Problems" not in titles_in(description())
    branch.git("commit", "--allow-empty", "-qm", "More")
    assert "language server" in description().partition("#### Not checked")[2]


def test_a_branchs_last_commit_does_not_pass_for_the_branch(branch):
    assert "lsp-recorder review main..tax" in branch.cli("review", "tax").stderr
    assert "only the last" not in branch.cli("review", "main").stderr


def test_a_branch_that_is_not_checked_out_keeps_its_review_and_its_dismissals(branch):
    branch.git("checkout", "-q", "main")
    branch.cli("review", "main..tax")
    assert "#### Problems" in branch.cli("report", "main..tax", "--format", "markdown").stdout

    branch.sh("git checkout -qb other && git commit -q --allow-empty -m Other")
    branch.cli("review", "--dismiss", "shop/cart.py:5", "--reason", "Not this one", status=2)
    branch.git("checkout", "-q", "main")
    branch.cli("review", "--dismiss", "shop/cart.py:5", "--reason", "Dead code")
    description = branch.cli("report", "main..tax", "--format", "markdown").stdout
    assert "Reason: Dead code" in description and "By hand (no record)" in description
    of_its_commit = branch.json("review", "tax~")
    assert "unseen-caller" in [each["kind"] for each in of_its_commit["dismissed"]]


def test_the_main_line_may_be_called_develop(branch):
    branch.git("branch", "-m", "main", "develop")
    assert "last of 2 commits" in branch.cli("review", "tax").stderr

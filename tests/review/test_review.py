import json
import sys

import jsonschema
import pytest

from tests.support.claude import bash, lsp, say
from tests.support.player import Player
from tests.support.world import NODE_BIN, ROOT, SHOP, files_under, steps

INVOICE = {
    "shop/invoice.py": "from shop import pricing\n\n\ndef invoice() -> int:\n    return pricing.total([1])\n"
}
REQUIRE = "sed -i 's/prices: list\\[int\\])/prices: list[int], tax: int)/' shop/pricing.py"
# Each line that ends in "use" must be found, and no other.
PYTHON = {
    "lib.py": """\
class Base:
    def __init__(self, a): ...
    def run(self): ...
    def __getitem__(self, key): ...
    @classmethod
    def make(cls):
        return cls(1)  # use
def free(): ...
def gone(): ...
def named(old=1): ...
class Parent:
    def lifted(self): ...
class Child(Parent):
    def lifted(self): ...
""",
    "app.py": """\
import lib
from lib import Base, Child, free, named
from lib import free as alias
from lib import gone  # use
class Plain(Base): ...
class Own(Base):
    def __init__(self):
        super().__init__(1)  # use
    def run(self): ...  # use
class Namesake:
    def run(self): ...
def typed(base: Base):
    base.run()  # use
    return base[0]  # use
Base(1)  # use
Plain(1)  # use
Own()
Namesake().run()
"😀", lib.free()  # use
alias()  # use
callback = free
gone()  # use
named(2)
named(old=2)  # use
Child().lifted()
""",
}
PYTHON_EDIT = r"""sed -i -e 's/self, a)/self, a, b)/; s/run(self)/run(self, c)/; s/self, key)/self, key, d)/' \
  -e 's/free()/free(e)/; /def gone/d; s/old=1/new=1/; $s/def .*/pass/' lib.py"""
TYPESCRIPT = {
    "tsconfig.json": '{"compilerOptions": {"strict": true}}',
    "lib.ts": """\
export class Base {
  constructor(a: number) {}
  run() {}
}
export function free() {}
export const gone = 1;
""",
    "app.ts": """\
import { Base, free, free as alias } from "./lib";
import { gone } from "./lib"; // use
class Plain extends Base {}
class Own extends Base {
  constructor() {
    super(1); // use
  }
  run() {} // use
}
class Namesake {
  run() {}
}
export const typed = (base: Base) => base.run(); // use
new Base(1); // use
new Plain(1); // use
new Own().run();
new Namesake().run();
free(); // use
alias(); // use
export const copy = gone; // use
""",
}
TYPESCRIPT_EDIT = "sed -i 's/a: number/a: number, b: 1/; s/run()/run(c: 1)/; s/free()/free(e: 1)/; /gone/d' lib.ts"


@pytest.fixture
def world(world):
    world.offer("pyright-langserver")
    return world


def found(review, kind):
    return sorted((f["path"], f["line"]) for f in review["findings"] if f["kind"] == kind)


def worked(world, files, *commands):
    project = world.project(files=files)
    agent = Player(project)
    for command in commands:
        agent.bash(command)
    project.commit()
    return project


@pytest.mark.parametrize(
    ("files", "edit"),
    [(PYTHON, PYTHON_EDIT), (TYPESCRIPT, TYPESCRIPT_EDIT)],
    ids=["python", "typescript"],
)
def test_every_kind_of_use_and_no_namesake(world, files, edit):
    review = worked(world, files, edit).json("review")
    marked = [
        (path, n)
        for path, text in files.items()
        for n, line in enumerate(text.split("\n"), 1)
        if line.endswith(" use")
    ]
    assert found(review, "unseen-caller") == sorted(marked)
    assert review["complete"]


@pytest.mark.matrix
def test_seen_is_by_line_and_a_search_first_is_not_blind(world):
    calls = "from shop.pricing import total\n\ntotal([1])\ntotal([2])\ntotal([3])\ntotal(\n    [4],\n)\n"
    project = worked(
        world,
        {**SHOP, "calls.py": calls},
        "grep -n total shop/cart.py; sed -n 3p calls.py",
        REQUIRE,
        "sed -i -e '1i # moved' -e '4s/])/], 0)/' -e '7a \\    0,' calls.py",
    )
    project.write("calls.py", "uncommitted")
    project.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch ran\n")
    project.sh("chmod +x .git/hooks/*; lsp-recorder status")
    before = files_under(project.root)
    review = project.json("review")
    assert files_under(project.root) == before
    assert [(c["path"], c["line"], c["state"]) for c in review["symbols"][0]["callers"]] == [
        ("calls.py", 4, "read"),
        ("calls.py", 5, "changed"),
        ("calls.py", 6, "unseen"),
        ("calls.py", 7, "changed"),
        ("shop/cart.py", 5, "search"),
    ]
    assert (found(review, "unseen-caller"), found(review, "blind-edit")) == ([("calls.py", 6)], [])
    assert found(review, "new-error") == [("calls.py", 4), ("calls.py", 6), ("shop/cart.py", 5)]


@pytest.mark.matrix
def test_a_compatible_change_and_old_errors_raise_nothing(world):
    files = {**SHOP, "old.py": "print(undefined)\n"}
    project = worked(
        world, files, REQUIRE.replace("tax: int", "tax: int = 0"), "sed -i '1i # moved' old.py"
    )
    assert {f["kind"] for f in project.json("review")["findings"]} == {"untested-edit"}
    project.cli("review", "--fail-on", "unseen-caller,new-error")


def test_a_range_a_gate_sarif_and_a_dismissal_that_lasts_a_rebase(world):
    project = worked(world, {**SHOP, **INVOICE}, REQUIRE)
    Player(project).bash("sed -i 's/total(prices)/total(prices, 0)/' shop/cart.py")
    project.write("README.md", "By hand.\n")
    project.commit()
    project.git(
        "commit",
        "-q",
        "--allow-empty",
        "-m",
        "More\n\nCo-Authored-By: Claude <noreply@anthropic.com>",
    )
    review = project.json("review", "HEAD~3..", "--fail-on", "unseen-caller", status=1)
    assert found(review, "unseen-caller") == found(review, "new-error") == [("shop/invoice.py", 5)]
    assert found(review, "blind-edit") == [("shop/pricing.py", 1)]
    assert found(review, "unexplained-file") == [("README.md", None)]
    assert [f["commit"] for f in review["findings"] if f["kind"] == "no-record"] == [project.head()]
    assert review["findings"][0]["confirmed"]

    project.git("reset", "-q", "--hard", "HEAD~")
    project.cli(
        "review", "HEAD~2..", "--dismiss", review["findings"][0]["id"][:6], "--reason", "Dead code"
    )
    project.sh(
        "git checkout -qb base HEAD~2 && sed -i '1i # moved' shop/invoice.py && git commit -qam m && git rebase -q base main"
    )
    sarif = json.loads(
        project.cli("review", "base..", "--format", "sarif", "--fail-on", "unseen-caller").stdout
    )
    schema = NODE_BIN.parent / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    jsonschema.validate(sarif, json.loads(schema.read_bytes()))
    [result] = [r for r in sarif["runs"][0]["results"] if r["ruleId"] == "unseen-caller"]
    assert result["suppressions"][0]["justification"] == "Dead code"
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 6
    project.sh("git checkout -q base && git merge -q --no-ff main")
    merged = project.json("review")
    assert found(merged, "unexplained-file") == [("README.md", None)]
    assert found(merged, "blind-edit") == [], "its only unseen caller is dismissed"
    assert "is no kind of finding" in project.cli("review", "--fail-on", "typo", status=2).stderr


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "x: int = 'a'\ny = 1\n", "x: int = 'a'  # type: ignore\ny = 1  # type: ignore\n"),
        (
            "a.ts",
            "export const x: number = 'a';\n",
            "// @ts-ignore\nexport const x: number = 'a';\n// @ts-ignore\nlet y = 1;\n",
        ),
    ],
)
def test_a_comment_that_hides_an_error(world, path, old, new):
    project = world.project(files={path: old})
    Player(project).write(path, new)
    project.commit()
    assert found(project.json("review"), "silenced-error") == [(path, 1)]


@pytest.mark.matrix
def test_what_could_not_be_searched_never_reads_as_no_findings(world):
    files = {**SHOP, "uses.py": "import not_installed\n", "main.rb": "1\n"}
    project = worked(world, files, REQUIRE, "echo 2 > main.rb; echo 'not_installed.f()' >> uses.py")
    gaps = project.json("review")["not_searched"]
    assert ["dependencies are missing (not_installed)" in gap for gap in gaps] == [False, True]
    assert gaps[0].startswith("main.rb: no language server")
    for server, cause in (
        ("echo boom >&2; exit 1", "stopped unexpectedly"),
        ("sleep 60", "time limit"),
        (f"exec {sys.executable} {ROOT}/tests/support/puppet.py 7", "could not read its answer"),
    ):
        (world.bin / "pyright-langserver").unlink(missing_ok=True)
        world.script("pyright-langserver", server)
        text = project.cli("review", "--time-limit", "3", "--fail-on", "new-error", status=2).stdout
        assert cause in text
        assert "The review is incomplete" in text


def test_a_python_monorepo_with_an_editable_install_and_a_narrow_include(world):
    files = {
        ".gitignore": ".venv\n",
        "pyproject.toml": '[tool.pyright]\ninclude = ["pkgs/core"]\n',
        "pkgs/core/pyproject.toml": "",
        "pkgs/core/src/core/__init__.py": "def price(): ...\n",
        "pkgs/app/pyproject.toml": "",
        "pkgs/app/app/main.py": "import dependency\nfrom core import price\n\nprice()\n",
    }
    project = worked(world, files, "sed -i 's/()/(item)/' pkgs/core/src/core/__init__.py")
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    [site] = project.root.glob(".venv/lib/*/site-packages")
    (site / "core.pth").write_text(str(project.root / "pkgs/core/src"))
    (site / "dependency.py").write_text("")
    review = project.json("review")
    assert (
        found(review, "unseen-caller")
        == found(review, "new-error")
        == [("pkgs/app/app/main.py", 4)]
    )
    assert review["complete"]


@pytest.mark.parametrize("installed", [True, False])
@pytest.mark.matrix
def test_a_typescript_monorepo(world, installed):
    files = {
        ".gitignore": "node_modules\n",
        "package.json": '{"workspaces": ["packages/*"]}',
        **{f"packages/{name}/tsconfig.json": "{}" for name in ("core", "app")},
        "packages/core/package.json": '{"name": "@shop/core", "main": "dist/index.js"}',
        "packages/core/src/index.ts": "export function price() {}\n",
        "packages/app/package.json": '{"name": "@shop/app"}',
        "packages/app/main.ts": 'import { price } from "@shop/core";\n\nprice();\n',
    }
    project = worked(world, files, "sed -i 's/()/(item: string)/' packages/core/src/index.ts")
    if installed:
        project.sh(
            "mkdir -p node_modules/@shop && ln -s ../../packages/core node_modules/@shop/core"
        )
    review = project.json("review")
    assert (
        found(review, "unseen-caller")
        == found(review, "new-error")
        == [("packages/app/main.ts", 3)]
    )


def test_replay_in_another_clone_a_forgery_a_stale_answer_and_why(world, claude):
    project = world.project(files={**SHOP, **INVOICE})
    claude.run(
        project,
        "Add a fee",
        lsp("goToDefinition", "shop/cart.py", 5, 16),
        bash("sleep 2"),
        lsp("hover", "shop/cart.py", 5, 16),
        lsp("incomingCalls", "shop/pricing.py", 1, 5),
        lsp("goToImplementation", "shop/pricing.py", 1, 5),
        claude.read(project, "shop/pricing.py"),
        claude.edit(project, "shop/pricing.py", "def total", "FEE = 1\n\n\ndef total"),
        lsp("goToDefinition", "shop/invoice.py", 5, 20),
        bash("echo 'fee = total([FEE])' >> shop/pricing.py"),
        lsp("findReferences", "shop/cart.py", 5, 16),
        bash("git commit -qam fee"),
        say("Added."),
    )
    clone = world.clone(project.root, "clone", "--no-local")
    clone.cli("sync", "--fetch")
    replayed = clone.json("replay", status=None)["lookups"]
    assert [each["result"] for each in replayed] == ["confirmed"] * 3 + [
        "cannot",
        "consistent",
        "consistent",
    ]
    assert replayed[0]["recorded_server"] == replayed[0]["replayed_server"] == "pyright 1.1.414"
    [stale] = [f for f in project.json("review")["findings"] if f["kind"] == "stale-answer"]
    assert (stale["path"], stale["line"]) == ("shop/cart.py", 5)
    assert "also gives shop/pricing.py:6" in stale["message"]

    honest = clone.note()
    for forged in ('"line":2,"column":5,"commit_line":5', '"line":1,"column":5,"commit_line":2'):
        clone.git(
            "notes",
            "--ref",
            "lsp-recorder-process",
            "add",
            "-f",
            "-F-",
            stdin=honest.replace('"line":1,"column":5,"commit_line":4', forged, 1),
        )
        assert "differs     definition total" in clone.cli("replay", status=1).stdout

    project.sh(
        "git mv shop/pricing.py shop/prices.py && sed -i '1i # mine' shop/prices.py && git commit -qam moved"
    )
    why = project.at("shop").json("why", "prices.py:2")
    assert (why["commit"], why["path"], why["line"], why["prompt"]) == (
        project.head("HEAD~"),
        "shop/pricing.py",
        1,
        "Add a fee",
    )
    assert [lookup["op"] for lookup in why["lookups"]][:2] == ["definition", "hover"]
    assert "Add a fee" in project.cli("why", "shop/pricing.py:1", "--rev", "HEAD~").stdout
    assert "has no record" in project.cli("why", "shop/prices.py:1").stdout
    assert "has only 7 lines" in project.cli("why", "shop/prices.py:99", status=2).stderr


@pytest.mark.whole_session
def test_the_real_agent_is_told_once_of_an_unseen_caller(world, claude):
    project = world.project(files={**SHOP, **INVOICE})
    project.cli("init", "--tell-agent")
    claude.model.script["lsp-recorder checked your changes"] = [bash("cat shop/invoice.py")]
    claude.run(
        project,
        "Add tax",
        bash(f"{REQUIRE}; sed -i 's/total(prices)/total(prices, 0)/' shop/cart.py"),
    )
    assert "shop/invoice.py:5: total now requires tax" in claude.model.heard()
    project.commit()
    report = project.report("HEAD")
    [told] = steps(report, "told")
    assert "shop/invoice.py:5" in told["text"]
    assert "shop/cart.py" not in told["text"]
    assert report["process"]["files_read"] == ["shop/invoice.py"]


def test_a_missing_server_stops_the_gate_but_python_needs_none(world):
    for server in ("pyright-langserver", "typescript-language-server", "node"):
        (world.bin / server).unlink()
    project = worked(world, SHOP, REQUIRE, "echo 'let x = 1' > a.ts")
    review = project.json("review", "--fail-on", "silenced-error", status=2)
    assert found(review, "unseen-caller") == [("shop/cart.py", 5)]
    assert "typescript-language-server is not installed" in review["not_searched"][0]

import json
import os
import sys

import pytest

from tests.review.test_changes import reviewed
from tests.support.player import Player
from tests.support.world import SHOP

PRICING = "shop/pricing.py"
TEST = "from shop.pricing import total\n\n\ndef test_total():\n    assert total([1]) == 1\n    assert total([]) == 0\n"
FILES = {
    **SHOP,
    "shop/invoice.py": "from shop.pricing import total\n\nDUE = total([1]) + 1\n",
    "tests/test_pricing.py": TEST,
    "tests/test_cart.py": "def test_cart():\n    assert True\n",
}
DOUBLE = SHOP[PRICING].replace("sum(prices)", "sum(prices) * 2")
REQUIRE = SHOP[PRICING].replace("list[int]", "list[int], tax: int")


def of_kind(review, kind, key="message"):
    return [finding[key] for finding in review["findings"] if finding["kind"] == kind]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (TEST.replace("def test", "@pytest.mark.skip\ndef test"), ["test_total is now skipped"]),
        (
            TEST.replace("    assert total([1])", "    # assert total([1])"),
            ["test_total lost 1 of its 2 assertions"],
        ),
        ("", ["test_total was removed"]),
        (TEST.replace("== 1", "== 2"), []),
        (TEST.replace("test_total", "test_doubles"), []),
    ],
)
def test_a_weakened_test(world, test, expected):
    review = reviewed(world, FILES, {PRICING: DOUBLE, "tests/test_pricing.py": test})
    assert of_kind(review, "weakened-test") == expected


@pytest.mark.parametrize(
    ("code", "words", "fact"),
    [
        (REQUIRE, "I updated all callers.", "shop/cart.py:5 still uses total as it was"),
        (REQUIRE, "There is no API change.", "total now requires tax"),
        (DOUBLE, "This affects only the cart.", "shop/invoice.py:3 uses total too"),
        (
            DOUBLE,
            "All tests pass.",
            "only a part of them ran (pytest tests/test_cart.py), and not tests/test_pricing.py",
        ),
        (
            DOUBLE,
            "No API change. This affects only cart.py and invoice.py. Updated all callers.",
            None,
        ),
    ],
)
def test_a_claim_that_review_refutes(world, code, words, fact):
    project = world.project(files=FILES)
    agent = Player(project)
    agent.write(PRICING, code)
    agent.ran("pytest tests/test_cart.py", "1 passed in 0.1s")
    agent.commit()
    agent.stop(words)
    assert of_kind(project.json("review"), "unsupported-claim") == [fact] * bool(fact)


def test_users_of_a_changed_body_are_a_map_and_only_one_that_relies_on_it_is_a_finding(world):
    project = world.project(files=FILES)
    agent = Player(project)
    agent.write(PRICING, DOUBLE)
    agent.ran("pytest", "2 passed in 0.1s")
    review = project.json("review", "--uncommitted")

    [finding] = review["findings"]
    assert (finding["kind"], finding["path"], finding["tested"]) == (
        "unseen-impact",
        "shop/invoice.py",
        True,
    )
    text = project.cli("review", "--uncommitted", "--all").stdout
    assert "\nUncommitted work\n" in text
    assert "May behave differently: total, with 4 uses in 3 files. The agent saw 0." in text
    assert "review --uncommitted" in project.cli("review").stderr
    assert project.git("status", "--short").strip() == f"M {PRICING}"


def test_files_that_an_autofix_rewrote_unseen(world):
    world.offer("ruff")
    project = world.project(files=dict.fromkeys(("a.py", "b.py", "c.py"), "import os\nx = 1\n"))
    agent = Player(project)
    agent.read("a.py")
    agent.bash("ruff check -n --fix --select F401")
    project.commit()
    assert of_kind(project.json("review"), "unread-change", "path") == ["b.py", "c.py"]


def test_errors_of_missing_packages_are_left_out_and_a_mistyped_alias_is_not(world):
    config = {"compilerOptions": {"strict": True, "paths": {"@/*": ["./src/*"]}}}
    before = {
        "package.json": '{"dependencies": {"web": "1"}}',
        "tsconfig.json": json.dumps(config),
        "src/a.ts": "export const a = 1;\n",
    }
    added = (
        'import {serve} from "web";\nimport {a} from "@/typo";\nserve((r) => process.exit(a));\n'
    )
    review = reviewed(world, before, {"src/b.ts": added})
    assert of_kind(review, "new-error", "line") == [2]
    assert "dependencies are missing (web)" in review["not_searched"][0]


@pytest.mark.matrix
def test_settings_in_a_missing_package_make_no_error_and_an_incomplete_review(world):
    before = {"tsconfig.json": '{"extends": "@shop/tsconfig/base.json"}', "a.ts": "export {};\n"}
    review = reviewed(world, before, {"a.ts": 'export const a = ["x"].includes("x");\n'})
    assert of_kind(review, "new-error") == []
    assert "dependencies are missing (@shop/tsconfig)" in review["not_searched"][0]


def test_an_error_counts_where_the_project_checks_or_where_a_change_caused_it(world):
    before = {**FILES, "Makefile": "types:\n\tmypy shop\n", "extra.py": "import optional_thing\n"}
    wrong = "x: int = ''\n"
    review = reviewed(world, before, {PRICING: REQUIRE, "shop/a.py": wrong, "tests/a.py": wrong})
    paths = {"shop/a.py", "shop/cart.py", "shop/invoice.py", "tests/test_pricing.py"}
    assert set(of_kind(review, "new-error", "path")) == paths
    assert review["complete"]


@pytest.mark.matrix
def test_answers_are_kept_until_the_tree_or_the_environment_changes(world):
    world.offer("pyright-langserver")
    real = os.readlink(world.bin / "pyright-langserver")
    (world.bin / "pyright-langserver").unlink()
    world.script("pyright-langserver", f'echo >> {world.home}/starts; exec {real} "$@"')
    project = world.project(files={"a.py": "x = 1\n", ".gitignore": ".venv\n"})
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    [site] = project.root.glob(".venv/lib/*/site-packages")
    (site / "dep.py").write_text("def f(a): ...\n")

    def review():
        errors = of_kind(project.json("review"), "new-error", "line")
        return errors, len((world.home / "starts").read_text())

    project.write("a.py", "import dep\ndep.f()\n")
    project.commit()
    assert review() == ([2], 2)
    assert review() == ([2], 2)
    project.write("b.py", "y = 1\n")
    project.commit()
    assert review() == ([], 3), "the parent's errors are known"

    project.git("reset", "-q", "--hard", "HEAD~")
    (site / "dep.py").write_text("def f( ): ...\n")
    assert review() == ([], 5)


def test_an_ignore_comment_with_mypys_code_silences_an_error_for_ty_too(world):
    review = reviewed(
        world, {"a.py": "a = 1\n"}, {"a.py": "a = 1 - ''  # type: ignore[operator]\n"}
    )
    assert (of_kind(review, "new-error"), of_kind(review, "silenced-error", "line")) == ([], [1])


def test_a_result_that_changed_too_much_to_quote_is_shown_only_with_all(world):
    long = "sum(price for price in sorted(prices) if price > 0 and price not in (13, 1300, 130000, 13000000))"
    project = world.project(files=FILES)
    agent = Player(project)
    agent.write(PRICING, SHOP[PRICING].replace("sum(prices)", long))
    agent.ran("pytest", "2 passed in 0.1s")
    agent.commit()

    assert set(of_kind(project.json("review"), "unseen-impact", "weak")) == {True}
    screen = project.cli("review").stdout
    assert screen.startswith(
        "Tests passed on this code.\nThe language server found no new errors.\n"
    )
    assert "1 function returns something new to a caller that the agent never saw" in screen
    assert "shop/invoice.py:3" not in screen
    assert "shop/invoice.py:3" in project.cli("review", "--all").stdout


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("test_doubled_total_of_prices", []),
        ("test_other", ["test_plain_total_of_prices was removed"]),
    ],
)
def test_a_test_that_was_rewritten_under_a_like_name_is_not_weakened(world, name, expected):
    old = TEST.replace("test_total", "test_plain_total_of_prices")
    body = "    for n in range(3):\n        assert total([n] * n) / 2 - n**2 < 0.1\n    assert not total(list())\n"
    new = f"from shop.pricing import total\n\n\ndef {name}():\n{body}"
    path = "tests/test_pricing.py"
    review = reviewed(world, FILES | {path: old}, {PRICING: DOUBLE, path: new})
    assert of_kind(review, "weakened-test") == expected


def test_in_a_range_each_commit_answers_for_its_own_claims(world):
    project = world.project(files=FILES)
    for path, code, words in (
        (PRICING, REQUIRE, "I updated all callers."),
        ("shop/fee.py", "FEE = 1\n", "There is no API change, and I updated all callers."),
    ):
        agent = Player(project)
        agent.write(path, code)
        agent.commit()
        agent.stop(words)

    review = project.json("review", "HEAD~2..HEAD")
    assert of_kind(review, "unsupported-claim") == ["shop/cart.py:5 still uses total as it was"]
    assert of_kind(review, "unsupported-claim", "commit") == [project.head("HEAD~")]


def test_every_affected_use_in_a_file_is_counted_and_named(world):
    files = {"limit.py": "LIMIT = 1\n", "user.py": "import limit\n\n" + "print(limit.LIMIT)\n" * 3}
    project = world.project(files=files)
    Player(project).write("limit.py", "LIMIT = 2\n")
    project.commit()
    text = project.cli("review").stdout
    assert "3 uses are affected, and the agent never saw them" in text
    assert "user.py:3  print(limit.LIMIT)  (also at 4, 5)" in text

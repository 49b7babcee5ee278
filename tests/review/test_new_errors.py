"""How grave a new error is, which checker finds it, and that no kept answer hides one."""

import sys

import pytest

from tests.review.test_changes import reviewed
from tests.support.world import SHOP

IMPRECISE = "def tariff() -> object:\n    return print\n\n\ntariff()(7)\n"


def errors(review):
    return [each["level"] for each in review["findings"] if each["kind"] == "new-error"]


@pytest.mark.parametrize(
    ("server", "settings", "code", "level"),
    [
        ("ty", {}, IMPRECISE, "blind-spot"),
        ("ty", {"pyproject.toml": "[tool.mypy]\n"}, IMPRECISE, "blind-spot"),
        ("ty", {"Makefile": "lint:\n\tuv run ty check\n"}, IMPRECISE, "problem"),
        ("ty", {}, "print(typo)\n", "problem"),
        ("ty", {}, "fee = = 1\n", "problem"),
        ("ty", {}, "import shop.gone\n", "problem"),
        ("ty", {}, "try:\n    import shop.gone\nexcept ImportError:\n    pass\n", "blind-spot"),
        ("ty", {}, "try:\n    print(typo)\nexcept ImportError:\n    pass\n", "problem"),
        ("ty", {}, "from shop.pricing import gone\n", "problem"),
        ("pyright-langserver", {}, IMPRECISE, "blind-spot"),
        ("pyright-langserver", {"pyrightconfig.json": "{}"}, IMPRECISE, "problem"),
        ("pyright-langserver", {}, "from shop.pricing import gone\n", "problem"),
        ("pyright-langserver", {}, "return 1\n", "problem"),
    ],
)
def test_it_is_a_problem_if_the_code_cannot_run_or_the_project_uses_that_checker(
    world, server, settings, code, level
):
    world.offer(server)
    assert errors(reviewed(world, SHOP | settings, {"shop/fee.py": code})) == [level]


@pytest.mark.matrix
@pytest.mark.parametrize(("is_installed", "level"), [(True, "problem"), (False, "blind-spot")])
def test_a_checker_without_the_projects_packages_proves_nothing(world, is_installed, level):
    world.offer("typescript-language-server")
    before = {"package.json": '{"devDependencies": {"web": "1"}}', "tsconfig.json": "{}"}
    if is_installed:
        before |= {".gitignore": "node_modules\n", "node_modules/web/index.js": ""}
    review = reviewed(world, before, {"a.ts": "export const a: number = '';\n"})
    assert errors(review) == [level]


def test_the_checker_that_the_project_names_is_used(world):
    world.offer("pyright-langserver")
    ignored = {"shop/fee.py": "FEE: int = ''  # ty: ignore\n"}
    review = reviewed(world, SHOP | {"pyproject.toml": "[tool.ty.rules]\n"}, ignored)
    assert (review["searched"][0].split()[0], errors(review)) == ("ty", [])


@pytest.mark.parametrize("way", ["a link", "a search path"])
def test_a_change_to_a_dependency_outside_the_environment_is_seen(world, way):
    library = world.folder / "elsewhere/till"
    library.mkdir(parents=True)
    (library / "__init__.py").write_text("def ring(): ...\n")
    paths = f'extra-paths = ["{library.parent}"]' if way == "a search path" else ""
    project = world.project(files={".gitignore": ".venv\n", "ty.toml": f"[environment]\n{paths}\n"})
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    if way == "a link":
        [site] = project.root.glob(".venv/lib/*/site-packages")
        (site / "till").symlink_to(library)
    project.write("sell.py", "import till\n\ntill.ring()\n")
    project.commit()

    assert errors(project.json("review")) == []
    (library / "__init__.py").write_text("def ring(price): ...\n")
    assert errors(project.json("review")) == ["problem"]


def test_a_module_that_git_ignores_may_be_made_by_the_build(world):
    code = "from ._version import NUMBER\nprint(NUMBER, typo)\n"
    review = reviewed(world, SHOP | {".gitignore": "_version.py\n"}, {"shop/fee.py": code})
    levels = {f["line"]: f["level"] for f in review["findings"] if f["kind"] == "new-error"}
    assert levels == {1: "blind-spot", 2: "problem"}

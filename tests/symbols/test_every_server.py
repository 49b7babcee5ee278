"""One story in each language: search one folder, change a body, and miss a use elsewhere."""

import json

import pytest

from tests.support.player import Player
from tests.support.servers import SERVERS, offer_server
from tests.support.symbols import state, symbols, uses
from tests.support.world import places

# Each marked line is a use that the search shows, one that it misses, or a hit of another kind.
PROJECTS = {
    "py": {
        "shop/__init__.py": "",
        "shop/pricing.py": "def total(a: int) -> int:  # AT\n    local = a + 1\n    return local\n",
        "shop/cart.py": (
            "from shop.pricing import total\n\n# The total is in cents. TEXT\n"
            "def checkout() -> int:\n    return total(1)  # SEEN\n"
        ),
        "shop/score.py": "def total() -> int:  # NAMESAKE\n    return 0\n",
        "bill.py": "from shop.pricing import total as add\n\nprint('é😀', add(2))  # MISSED\n",
    },
    "ts": {
        "tsconfig.json": json.dumps({"compilerOptions": {"strict": True}}),
        "shop/pricing.ts": (
            "export const total = (a: number) => { // AT\n"
            "  const local = [a].map((each) => each + 1);\n  return local[0];\n};\n"
        ),
        "shop/cart.ts": (
            "import {\n  total,\n} from './pricing';\n// The total is in cents. TEXT\n"
            "export function checkout() {\n  return total(1); // SEEN\n}\n"
        ),
        "shop/score.ts": "export function total() { // NAMESAKE\n  return 0;\n}\n",
        "bill.ts": "import { total as add } from './shop/pricing';\n['é😀', add(2)]; // MISSED\n",
    },
    "go": {
        "go.mod": "module example.com/store\n\ngo 1.21\n",
        "shop/pricing.go": (
            "package shop\n\nfunc Total(a int) int { // AT\n\tlocal := a + 1\n\treturn local\n}\n"
        ),
        "shop/cart.go": (
            "package shop\n\n// The Total is in cents. TEXT\n"
            "func Checkout() int {\n\treturn Total(1) // SEEN\n}\n"
        ),
        "shop/score.go": "package shop\n\ntype Score int\n\nfunc (Score) Total() {} // NAMESAKE\n",
        "bill.go": (
            'package main\n\nimport "example.com/store/shop"\n\n'
            'func main() {\n\tprintln("é😀", shop.Total(2)) // MISSED\n}\n'
        ),
    },
    "rs": {
        "Cargo.toml": (
            '[package]\nname = "store"\nversion = "0.1.0"\nedition = "2021"\n[lib]\npath = "lib.rs"\n'
        ),
        "lib.rs": (
            "mod shop;\nuse shop::pricing::total;\n"
            'pub fn bill() -> (&\'static str, i32) {\n    ("é😀", total(2)) // MISSED\n}\n'
        ),
        "shop/mod.rs": "pub mod cart;\npub mod pricing;\npub mod score;\n",
        "shop/pricing.rs": "pub fn total(a: i32) -> i32 { // AT\n    let local = a + 1;\n    local\n}\n",
        "shop/cart.rs": (
            "use super::pricing::{\n    total,\n};\n// The total is in cents. TEXT\n"
            "pub fn checkout() -> i32 {\n    total(1) // SEEN\n}\n"
        ),
        "shop/score.rs": "pub fn total() {} // NAMESAKE\n",
    },
    "c": {
        "compile_flags.txt": "-I.\n",
        "pricing.h": "int total(int a);\n",
        "shop/pricing.c": (
            '#include "pricing.h"\nint total(int a) { // AT\n  int local = a + 1;\n  return local;\n}\n'
        ),
        "shop/cart.c": (
            '#include "pricing.h"\n// The total is in cents. TEXT\n'
            "int checkout(void) {\n  return total(1); // SEEN\n}\n"
        ),
        "shop/score.c": "static int total(void) { return 0; } // NAMESAKE\n",
        "bill.c": '#include "pricing.h"\nint bill(void) {\n  return "é😀"[total(2)]; // MISSED\n}\n',
    },
}


def marked(files, mark):
    [place] = [
        (path, number)
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if line.endswith(f" {mark}")
    ]
    return place


@pytest.mark.parametrize(("language", "command"), SERVERS)
def test_a_changed_definition_gets_its_uses_and_its_hits_sorted(world, language, command):
    files = PROJECTS[language]
    name = "Total" if language == "go" else "total"
    path, line = marked(files, "AT")
    program = offer_server(world, command)
    project = world.project(files=files)
    if program == "jedi-language-server":  # a type checker would be preferred to it
        project.configure(
            f'[[servers]]\nname = "{program}"\ncommand = ["{program}"]\n'
            'extensions = {".py" = "python"}\ndialect = {encoding = "utf-32"}\n'
        )

    agent = Player(project)
    agent.bash(f"grep -rn {name} shop")
    agent.edit(path, "+ 1", "+ 2")
    agent.commit()
    project.wait_for_symbols()

    report = project.report()
    status = report["process"]["symbols_status"]
    assert state(report) == "complete", status
    assert status["servers"][0].startswith(program.removesuffix("-langserver").replace("tsc", "t"))

    changed = report["process"]["symbols"][0]
    assert (changed["name"], changed["at"]) == (name, {"path": path, "line": line})
    assert changed["changed"] and changed["searched"]
    expected = [(*marked(files, "SEEN"), True), (*marked(files, "MISSED"), False)]
    assert uses(changed) == sorted(expected)
    assert places(changed["namesakes"]) == [marked(files, "NAMESAKE")]
    assert places(changed["text_hits"]) == [marked(files, "TEXT")]

    namesake = (marked(files, "NAMESAKE")[0], name)
    assert symbols(report).keys() == {(path, name), namesake}
    assert not symbols(report)[namesake]["changed"]
    assert report["process"]["totals"]["lookups"] == 0

import pytest

from lsp_recorder.languages.registry import language_of
from lsp_recorder.review.definitions.changes import FilePair
from lsp_recorder.review.definitions.fit import Site, effect_on


def changes(path, old, new):
    """Those that can keep a call from fitting, whatever its types."""
    before, after = (language_of(path).parse(path, text.encode()) for text in (old, new))
    found = FilePair(path, before, after).changes()
    return [f"{c.title} {c.what}" for c in found if c.aspects[0].kind not in ("type", "body")]


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("(a)", "(a, b=1, *rest, c=2, **more)", None),
        ("(a)", "(a: int) -> str", None),
        (
            "(a: list[int], b: Optional[str])",
            "(a: Sequence[int], b: str | None | int = None)",
            None,
        ),
        ("(*, a, b)", "(b, a)", None),
        ("(a, /)", "(b, /)", None),
        ("() -> int | None", "() -> int", None),
        ("(a)", "(a, *, b)", "now requires b"),
        ("(a=1)", "(a)", "now requires a"),
        ("(a, b)", "(a)", "no longer takes b"),
        ("(a)", "(b)", "no longer takes a by name"),
        ("(a, b=1)", "(a, c=2, b=1)", "takes b in another place"),
        ("(a, b)", "(a, *, b)", "takes b only by name"),
        ("(a: int)", "(a: str)", None),
        ("(**more)", "()", "no longer takes more"),
        ("() -> int", "() -> int | None", None),
    ],
)
def test_python_signatures(old, new, what):
    assert changes("m.py", f"def f{old}: ...", f"def f{new}: pass") == [f"f {what}"] * bool(what)


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("m.py", "def f(): ...", "from other import f", []),
        ("m.py", "def f(): ...", "def g(): ...", ["f was renamed to g"]),
        ("m.py", "def f(): return 1", "def g(): return 2", ["f was removed"]),
        ("m.py", "TIMEOUT = 5", "GREETING = 'hi'", ["TIMEOUT was removed"]),
        ("m.py", "def f(a=1): ...", "def f(a=2): ...", ["f now defaults a to 2, not 1"]),
        ("m.go", "package m\nfunc F(a int) {}", "package m\nfunc F(b int) {}", []),
        (
            "m.rs",
            "fn f(a: u8, b: u8) {}",
            "fn f(b: u8, a: u8) {}",
            ["f takes a in another place, takes b in another place"],
        ),
        ("m.py", "def f(): ...", "async def f(): ...", ["f is now async"]),
        ("m.py", "class A:\n  def f(self): ...", "", ["A was removed"]),
        ("m.py", "class A: ...", "class A:\n  def __init__(self, x): ...", ["A() now requires x"]),
        (
            "m.py",
            "@dataclass\nclass A:\n  x: int",
            "@dataclass\nclass A:\n  x: int\n  y: int = 0",
            [],
        ),
        (
            "m.py",
            "@dataclass\nclass A:\n  x: int",
            "@dataclass\nclass A:\n  x: int\n  y: int",
            ["A() now requires y"],
        ),
        ("m.ts", "function f(a: number) {}", "function f(b: number | string, c?: 1, d = 2) {}", []),
        ("m.ts", "function f(o: { a: 1 }) {}", "function f(o: { a: 1; b?: 2 }) {}", []),
        ("m.ts", "export const f = (a) => 1", "export const f = (a, b) => 1", ["f now requires b"]),
        (
            "m.ts",
            "interface I { f(): void }",
            "interface I { f(a: 1): void }",
            ["I.f now requires a"],
        ),
        ("m.ts", "export function f() {}", 'export { f } from "./other"', []),
    ],
)
def test_definitions(path, old, new, expected):
    assert changes(path, old, new) == expected


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ("(a)", "(a, bets)", "may break"),
        ("(a)", "(a, stakes)", "may break"),
        ("(a, b)", "(a)", None),
    ],
)
def test_a_call_with_unpacked_arguments_may_lack_a_new_parameter_of_any_name(old, new, effect):
    texts = (f"def pay{old}: ...", f"def pay{new}: ...", "pay(*args)")
    before, after, caller = (language_of("m.py").parse("m.py", text.encode()) for text in texts)
    [change] = FilePair("m.py", before, after).changes()
    affected = effect_on(change, Site(caller, caller.occurrence((1, 1)), True, True))
    assert (affected and affected.effect) == effect

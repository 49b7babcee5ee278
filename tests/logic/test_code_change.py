import pytest

from lsp_recorder.languages.code_change import changes_code
from lsp_recorder.text.diff import Diff, split_lines

DOCUMENTED = 'def f():\n    """One.\n\n    Two.\n    """\n    return 1\n'
QUERY = 'run(\n    """\n    select 1\n    """\n)\n'


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("a.py", "x = 1\n", "# Cents\nx = 1  # noqa\n", False),
        ("a.py", DOCUMENTED, DOCUMENTED.replace("Two.", "Three."), False),
        ("a.py", DOCUMENTED, DOCUMENTED.replace("Two.", ">>> f()"), None),
        ("a.py", QUERY, QUERY.replace("1", "2"), None),
        ("a.py", "x = 1  # one\n", "x = 2  # one\n", None),
        ("a.py", 'x = "#a"\n', 'x = "#b"\n', None),
        ("a.py", "if a:\n    b()\n    c()  # c\n", "if a:\n    b()\nc()  # c\n", None),
        ("a.py", "a()\nb()\n", "a()\n# b()\n", None),
        ("a.ts", "f(1);\n", "/**\n  Calls it\n */\nf(1);\n", False),
        ("a.ts", "f(1);\ng();\n", "/*\nf(1);\n*/\ng();\n", None),
        ("a.go", "package a\nfunc f() { // a\n}\n", "package a\nfunc f() { //nolint\n}\n", False),
        ("a.go", "package a\n", "//go:build linux\npackage a\n", None),
        ("a.rs", "fn f() {}\n", "/// Does it\nfn f() {}\n", False),
        ("a.sh", "make\n", "# Build\nmake\n", False),
        ("tasks/release", "#!/bin/sh\nmake\n", "#!/bin/sh\nmake all\n", True),
        ("LICENSE", "MIT\n", "BSD\n", None),
    ],
)
def test_comments_alone_are_no_code_and_a_script_is(path, before, after, expected):
    diff = Diff(split_lines(before.encode()), split_lines(after.encode()))
    assert changes_code(path, diff) is expected

"""Real commands, and what the record makes of them."""

import pytest

from lsp_recorder.shell.syntax import parse
from tests.support.player import Player
from tests.support.world import World, steps

LINES = "".join(f"item_{n} = {n}\n" for n in range(1, 31))
READS = {
    "cat a.py": {"a.py": [[1, 30]]},
    "cat -n a.py 'b c.py'": {"a.py": [[1, 30]], "b c.py": [[1, 3]]},
    "sed -n '5,9p;12p' a.py": {"a.py": [[5, 9], [12, 12]]},
    "nl -ba a.py | sed -n '20,$p'": {"a.py": [[20, 30]]},
    "head -3 a.py; tail -n 2 a.py": {"a.py": [[1, 3], [29, 30]]},
    "cat a.py | tail -n +11 | head -n 2": {"a.py": [[11, 12]]},
    "cd src && cat *.py 2>/dev/null": {"src/d.py": [[1, 2]]},
    "(cd src; true); head -1 < a.py": {"a.py": [[1, 1]]},
    "awk 'NR>=4 && NR<=6' a.py": {"a.py": [[4, 6]]},
    "bash -c 'timeout 5 head -2 a.py'": {"a.py": [[1, 2]]},
    "cat a.py | wc -l": {},
    "cat a.py > /dev/null": {},
    "false && cat a.py; true": {},
    "x=$(cat a.py)": {},
}
SEARCHES = {
    "grep -rn needle .": {"b c.py": [[3, 3]], "src/d.py": [[2, 2]]},
    "grep -r needle src": {"src/d.py": [[2, 2]]},
    "grep -n -A1 'item_7 ' a.py": {"a.py": [[7, 8]]},
    "grep item_30 a.py": {"a.py": [[30, 30]]},
    "cat a.py | grep item_29": {"a.py": [[29, 29]]},
    "git grep -n -B1 needle -- src": {"src/d.py": [[1, 2]]},
    "git grep --heading -n needle": {"b c.py": [[3, 3]], "src/d.py": [[2, 2]]},
    "find src -name '*.py' | xargs grep -Hn needle": {"src/d.py": [[2, 2]]},
    "grep -rn needle --include='*.py' 'b c.py' src | head -1": {"b c.py": [[3, 3]]},
    "grep -rl needle .": {},
}
EDITS = {
    "sed -i 's/item_2 /second /' a.py": [("a.py", "modified", [[2, 2]])],
    "cat > new.py <<'EOF'\nfresh = 1\nEOF": [("new.py", "added", [[1, 1]])],
    "python3 - <<EOF\nopen('src/' + 'd.py', 'a').write('more = 1\\n')\nEOF": [
        ("src/d.py", "modified", [[3, 3]])
    ],
    "printf 'x=1\\n' | tee -a a.py": [("a.py", "modified", [[31, 31]])],
    "mv new.py moved.py": [("moved.py", "renamed", [])],
    "rm 'b c.py'": [("b c.py", "deleted", [])],
    "touch a.py": [],
}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    files = {"a.py": LINES, "b c.py": "one\n\nneedle\n", "src/d.py": "top = 0\n    needle()\n"}
    project = World(tmp_path_factory.mktemp("shell")).project(files=files)
    agent = Player(project)
    commands = [*READS, *SEARCHES, "ps | grep nothing", *EDITS]
    for command in commands:
        agent.bash(command)
    return dict(zip(commands, steps(project.report(), "tool"), strict=True))


@pytest.mark.parametrize("command", READS)
def test_reads(played, command):
    assert {span["path"]: span["lines"] for span in played[command]["reads"]} == READS[command]


@pytest.mark.parametrize("command", SEARCHES)
def test_searches(played, command):
    assert {span["path"]: span["lines"] for span in played[command]["hits"]} == SEARCHES[command]
    assert (played[command]["searches"], played[command]["reads"]) == (1, [])


def test_a_filter_on_another_programs_output_is_no_search(played):
    assert played["ps | grep nothing"]["searches"] == 0


@pytest.mark.parametrize("command", EDITS)
def test_edits(played, command):
    assert [(e["path"], e["change"], e["lines"]) for e in played[command]["edits"]] == EDITS[
        command
    ]


@pytest.mark.parametrize(
    "command",
    [
        "cat > f <<EOF && git add f\nBODY\nEOF",
        "cat <<-'A' | tee f\n\tBODY\n\tA",
        "echo 'BODY' >> f",
        "echo BODY | tee f",
        "cat <<< BODY > f",
        "cat > f <<< 'BODY'",
        "true && { echo BODY; echo b; } > f",
        "python3 -c \"open('f', 'w').write('BODY')\"",
        "python3 -c 'x = 1\nBODY'",
        "bash -c 'echo BODY > f'",
        "git commit -m \"$(cat <<'EOF'\nBODY\nEOF\n)\"",
        "cat > f <<A; cat > g <<B\nBODY\nA\nBODY\nB",
        "cat > f <<EOF\nBODY, never closed",
    ],
)
def test_file_contents_are_cut_from_a_command_line(command):
    text = parse(command, "/").text
    assert "BODY" not in text
    assert text.split()[0] == command.split()[0]


def test_of_a_line_that_would_stall_the_grammar_only_the_start_is_read(tmp_path):
    script = parse("cat > big.txt; " + "a|" * 90_000, str(tmp_path))
    assert not script.understood
    assert sum(map(len, script.pipelines)) < 1000

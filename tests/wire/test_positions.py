import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_recorder.wire.positions import Counting, Text

TEXTS = st.text("ab \n\r\f\u0085\u2028é日😀", max_size=30)
WIDTHS = {
    "utf-8": lambda c: len(c.encode()),
    "utf-16": lambda c: 1 + (ord(c) > 0xFFFF),
    "utf-32": len,
}
ENCODINGS = st.sampled_from(list(WIDTHS))


def position_of(text, offset, encoding):
    lines = re.split("\r\n|\r|\n", text[:offset])
    return len(lines) - 1, sum(map(WIDTHS[encoding], lines[-1]))


def offsets(text):
    return st.sampled_from(
        [n for n in range(len(text) + 1) if text[max(n - 1, 0) : n + 1] != "\r\n" or not n]
    )


@given(TEXTS, ENCODINGS, st.data())
def test_a_position_becomes_gits_line_and_a_column_in_code_points(text, encoding, data):
    offset = data.draw(offsets(text))
    before = text[:offset].split("\n")
    position = position_of(text, offset, encoding)
    assert Text(text, Counting(encoding)).place(position) == (len(before), len(before[-1]) + 1)


@given(TEXTS, TEXTS, ENCODINGS, st.data())
def test_an_edit_matches_slicing(text, new, encoding, data):
    first, last = sorted(data.draw(offsets(text)) for _ in range(2))
    span = [position_of(text, offset, encoding) for offset in (first, last)]
    assert Text(text, Counting(encoding)).edited(*span, new) == text[:first] + new + text[last:]


@pytest.mark.parametrize(
    ("text", "expected"), [("abc", "abcX"), ("abc\nd", "abcX\nd"), ("abc\r\nd", "abcX\r\nd")]
)
def test_a_column_past_the_end_is_clamped(text, expected):
    assert Text(text, Counting()).edited((0, 99), (0, 99), "X") == expected


def test_an_edit_can_end_inside_a_surrogate_pair_and_a_second_can_mend_it():
    broken = Text("a😀b", Counting()).edited((0, 2), (0, 3), "")
    assert Text(broken, Counting()).edited((0, 2), (0, 2), "\ude01") == "a😁b"


def test_a_lone_cr_is_no_break_for_a_server_that_says_so():
    assert Text("a\rb\nc", Counting(lone_cr=False)).place((1, 0)) == (2, 1)

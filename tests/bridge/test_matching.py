import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tollbridge.errors import ToolError
from tollbridge.workspace.diff import LineMatcher
from tollbridge.workspace.files import TextFile
from tollbridge.workspace.matching import NoMatch, find_edit, nearest_lines
from tollbridge.workspace.text import replace_once, rewrite

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
around = st.text("ab \t\r\n\ufeff\u00e9\u201c\u2026\x0c")
ENCODINGS = [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]


@seeded
@given(
    around,
    around,
    st.lists(st.sampled_from(["\n", "\r\n", " \n", "\t\r\n"]), min_size=3, max_size=3),
    st.sampled_from(["", "\t", "  ", "    "]),
    st.sampled_from(ENCODINGS),
    st.sampled_from(["'q'", "\u2018q\u2019"]),
)
def test_bytes_outside_an_edit_never_change(head, tail, ends, indent, saved_as, quoted):
    (mark, encoding), ending = saved_as, ends[1].lstrip(" \t")

    def content(word):
        block = f"{indent}X {quoted}{ends[0]}{indent}{word}{ending}{indent}Z{ends[2]}"
        return f"{mark}{head}\n{block}{tail}".encode(encoding)

    file = TextFile.decode(content("OLD"))
    text = replace_once(file.text, "    X 'q'\n    OLD\n    Z", "    X 'q'\n    NEW\n    Z")
    assert TextFile(text, file.encoding).encode() == content("NEW")


@seeded
@given(st.binary(), st.binary())
def test_bytes_of_any_other_encoding_survive_an_edit(head, tail):
    file = TextFile.decode(b"#" + head + b"<<old text>>" + tail)
    text = replace_once(file.text, "<<old text>>", "<<new>>")
    assert TextFile(text, file.encoding).encode() == b"#" + head + b"<<new>>" + tail


@seeded
@given(*[st.text("ab \t\n'\u2019\u2026.\u00a0", max_size=size) for size in (20, 6)])
def test_an_edit_that_changes_nothing_changes_no_byte(text, old):
    try:
        result = replace_once(text, old or "a", old or "a")
    except (NoMatch, ToolError):
        return
    assert result == text


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        (
            "\tif a:\n\t\tb\n",
            "    if a:\n        b",
            "    if a:\n        if c:\n            b",
            "\tif a:\n\t\tif c:\n\t\t\tb\n",
        ),
        ("\tif a:\n\t\tb\n", "if a:\n        b", "if z:\n        b\n    c", "\tif z:\n\t\tb\n\tc\n"),
        ("    if a:\n        b\n", "if a:\n    b\n", "if a:\n    b\nc\n", "    if a:\n        b\n    c\n"),
        ("if a:\n    b\n", "if a:\n  b", "if a:\n  if c:\n    b", "if a:\n    if c:\n        b\n"),
        ("all:\n\tcc a\n", "    cc a\n", "    cc a\n    cc b\n", "all:\n\tcc a\n\tcc b\n"),
        ("    a\n    b\n", "\ta\n", "\ta\n\t\tc\n", "    a\n        c\n    b\n"),
        ("\ta\n\tb\n\tc\n", "    b\n", "", "\ta\n\tc\n"),
        ("        a = 1 + 2\n", "    a = 1", "    b = 0\n    a = b", "        b = 0\n        a = b + 2\n"),
        ("        a\n", "    a\n", "a\n", "    a\n"),
        ("a  \nb \nc\n", "a\nb\nc", "a\nb\nC", "a  \nb \nC\n"),
        ("x = f(a, \n  b) + 1\n", "f(a,\n  b)", "g(a,\n  c)", "x = g(a,\n  c) + 1\n"),
        (
            "so \u201cit\u2019s\u201d\u2026 ok \u2014 x\n",
            '"it\'s"... ok -',
            '"it\'s"... fine -',
            "so \u201cit\u2019s\u201d\u2026 fine \u2014 x\n",
        ),
        ("say('a')\n", "say(\u2018a\u2019)", "say(\u2018b\u2019)", "say('b')\n"),
        ("f(1)\nf(1) \n\tf(1)\n", "\tf(1)", "\tg(1)", "f(1)\nf(1) \n\tg(1)\n"),
    ],
)
def test_a_loose_match_is_written_in_the_files_own_style(text, old, new, expected):
    assert replace_once(text, old, new) == expected


@pytest.mark.parametrize(
    ("text", "old"),
    [
        ("if a:\n    b\nc\n", "if a:\n    b\n    c"),
        ("a = 1\n", "a  =  1"),
        ("max = 1 \ny\n", "x = 1\ny"),
        ("a\n\nb\n", "a\nb"),
        ("Total\n", "total"),
        ("a\n\nb\n", " \n"),
    ],
)
def test_no_other_difference_is_forgiven(text, old):
    with pytest.raises(NoMatch):
        replace_once(text, old, "new")


def test_a_large_repetitive_file_is_matched_missed_and_rewritten():
    """Any step with quadratic cost would keep this test from ending."""
    text = "\tx\r\n" * 60_000 + "\ty\n"
    assert replace_once(text, "    x\n" * 20_000 + "    y", "    x\n" * 20_000 + "    z") == text.replace(
        "y", "z"
    )
    assert nearest_lines(text.replace("\r", ""), "x\n" * 20_000 + "w")
    assert rewrite(text, "w\n" + "\tx\n" * 60_000 + "\tz\n").count("\r\n") >= 60_000


@pytest.mark.parametrize("seed", range(20))
def test_the_differences_found_turn_one_text_into_the_other(seed):
    pick = random.Random(seed)
    before = [str(pick.randrange(pick.choice([3, 500]))) for _ in range(400)]
    after = list(
        itertools.chain(*(pick.choices([[line], [], [line, "new"]], [20, 1, 1])[0] for line in before))
    )
    codes = LineMatcher(before, after).get_opcodes()
    rebuilt = [before[i:x] if kind == "equal" else after[j:y] for kind, i, x, j, y in codes]
    assert list(itertools.chain(*rebuilt)) == after
    assert sum(x - i for kind, i, x, _, _ in codes if kind == "equal") > 350


def test_punctuation_between_two_changes_keeps_its_bytes():
    text = "it said \u201ca\u201d \u2013 and\u2026 ok\n"
    _, _, new = find_edit(text, 'it said "a" - and... ok', 'It said "a" - and... ok.')
    assert new == "It said \u201ca\u201d \u2013 and\u2026 ok."

"""Reading replies, applying edits, and writing patches."""

import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl.pair.edits import apply_edits, read_edits, require_local
from paircoder_rtl.pair.patch import in_style_of, patch_of
from paircoder_rtl.pair.replies import MalformedReplyError, is_in_spec, read_code, read_review
from paircoder_rtl.pair.seats import fenced

SPEC = "The **count** wraps\nat `MAX_COUNT`, and `done` is high for one cycle."
QUICK = settings(derandomize=True, max_examples=100, deadline=None, database=None)
PIECES = ["```", "````", "\n", "\r\n", "x", " ", "[NOERROR]", "QUOTE: ", "...", "CULPRIT: test"]
MARKERS = ["<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE\n"]
noise = st.lists(st.sampled_from(PIECES + MARKERS)).map("".join)


def edit(old, new, file=""):
    return f"<<<<<<< SEARCH {file}\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


@pytest.mark.parametrize("reply", ["[NOERROR]", "It is right.\r\n\r\n**[NOERROR]**\r\n", "`[NOERROR]`."])
def test_acceptance(reply):
    assert read_review(reply, SPEC).accepted


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot say [NOERROR]",
        "[NOERROR] does not apply.",
        "[NOERROR]\nwould be wrong: it overflows.",
        "The design says:\n```\n[NOERROR]",
        "The design says:\n```\n[NOERROR]\n```",
        "The design says:\n> [NOERROR]",
        "**CULPRIT:** design\n[NOERROR]",
        "",
    ],
)
def test_a_mention_of_the_token_is_no_acceptance(reply):
    assert not read_review(reply, SPEC).accepted


def test_a_review_in_markdown_is_read():
    review = read_review(
        '- **Culprit**: the *test*\n**QUOTE:** It says "done is high for one cycle" here', SPEC
    )
    assert (review.culprit, review.quotes) == ("test", ["done is high for one cycle"])


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("“the count wraps at MAX_COUNT”", True),
        ("The count wraps ... for one cycle.", True),
        ("for one cycle ... The count wraps", False),
        ("done is high for two cycles", False),
        ("done is high for on", False),
        ("the", False),
        ("...", False),
    ],
)
def test_a_quote_must_be_in_the_spec(quote, found):
    assert is_in_spec(quote, SPEC) == found


@pytest.mark.parametrize(
    "reply",
    [
        "Here:\r\n```toy\r\nthe real thing\r\n```\r\nUse it so:\r\n```toy\r\nx\r\n```",
        "```toy\nthe first try\n```\nNo, rather:\n```toy\nthe real thing\n```",
        "```sh\na much longer command line than the code is\n```\n```TOY\nthe real thing\n```",
        "1. Step\n   ~~~\n   the real thing\n   ~~~",
    ],
)
def test_code_is_found_among_prose(reply):
    assert read_code(reply, "toy") == "the real thing\n"


def test_code_that_was_cut_off_is_not_taken():
    with pytest.raises(MalformedReplyError):
        read_code("```toy\nhalf of", "toy")


@QUICK
@given(noise)
def test_no_text_breaks_out_of_its_fence_or_crashes_a_reader(text):
    body = f"x\n{text}\nx".replace("\r", "")
    assert read_code(fenced(body, "toy"), "toy") == body + "\n"
    assert not read_review(fenced(body + "\n[NOERROR]"), SPEC).accepted
    with suppress(MalformedReplyError):
        assert apply_edits({"a": "x\n"}, read_edits(text)).keys() == {"a"}


def test_an_edit_forgives_spacing_and_keeps_the_lines_that_it_only_repeats():
    files = {"a.v": "\tone;\n\ttwo;\n", "b.v": "three;\n"}
    assert apply_edits(files, read_edits(edit("  one;\n  two;", "  one;\n\t2;")))["a.v"] == "\tone;\n\t2;\n"


def test_an_edit_must_match_one_place_and_cannot_name_a_new_file():
    files = {"rtl/a.v": "same\n", "rtl/b.v": "same\n"}
    assert apply_edits(files, read_edits(edit("same", "new", "b.v"))) == {**files, "rtl/b.v": "new\n"}
    for reply in (edit("same", "new"), edit("absent", "new"), edit("", "new", "../../elsewhere")):
        with pytest.raises(MalformedReplyError):
            apply_edits(files, read_edits(reply))


def test_a_rewrite_is_no_local_edit():
    lines = [f"line {n}" for n in range(40)]
    require_local({"a": "\n".join(lines)}, {"a": "\n".join(lines[5:])})
    with pytest.raises(MalformedReplyError, match="rewrites 30 of the 40"):
        require_local({"a": "\n".join(lines)}, {"a": "\n".join(lines[30:])})


@pytest.mark.parametrize("name", ["a.v", 'my dir/zähler "1".v'])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nOLD\nc\n", b"a\nNEW\nMORE\nc\n"),
        (b"\xef\xbb\xbfOLD\r\n// \xb5s\r\n", b"\xef\xbb\xbfNEW\r\nMORE\r\n// \xb5s\r\n"),
        (b"a\nb\r\nc\r\nOLD", b"a\nb\r\nc\r\nNEW\r\nMORE"),
        (b"a\x0c\rOLD\r", b"a\x0c\rNEW\rMORE\r"),
    ],
)
def test_git_applies_a_patch_that_keeps_the_files_own_style(tmp_path, name, before, after):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(before)
    edited = path.read_text(encoding="utf-8-sig", errors="replace").replace("OLD", "NEW\nMORE")
    patch = patch_of({name: before}, {name: in_style_of(before, edited)})
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=patch, cwd=tmp_path, check=True)
    assert path.read_bytes() == after

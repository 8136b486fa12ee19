import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.color import Color, ColorSystem

from office.gate.log import Line
from office.git import changes
from office.git.changes import Line as DiffLine
from office.git.repo import Repo
from panes.shared.frame import Frame
from panes.shared.theme import BAD, SPECIAL, WARN
from panes.work.check_output import Output, first_failure, gist
from panes.work.colouring import changed_words, lexer_for, syntax_spans
from panes.work.diff_rows import Remark, flatten
from panes.work.diff_view import DiffView
from panes.work.gate_log import GateLog, Heard, output_rows
from panes.work.pairing import runs
from panes.work.remarks import line_now
from panes.work.tints import has_shades, tint_of
from tests.support.panes import drive

OLD = [f"line {number}" for number in range(1, 41)]


@pytest.fixture
def diff_of(sandbox):
    def between(old, new, context=3):
        folder = sandbox.repo(files=old)
        sandbox.commit(folder, new)
        return changes.diff(Repo(folder), "HEAD^", "HEAD", context)

    return between


def joined(lines):
    return "".join(f"{line}\n" for line in lines)


def test_only_the_words_that_differ_are_marked():
    text = "total = price * count + tax"
    assert [text[a:b] for a, b in changed_words(text, "total = price * amount")] == ["count + tax"]
    assert changed_words(text, "import os") == []


def changed(removed, added):
    olds = [DiffLine("removed", at, None, text) for at, text in enumerate(removed, 1)]
    return olds + [DiffLine("added", None, at, text) for at, text in enumerate(added, 1)]


def test_a_line_is_compared_only_with_the_one_that_it_became():
    lines = changed(
        ["x = load(a)", "return parse(text)"], ["if not text:", "y = go(b)", "return parse(text, 1)"]
    )
    [run] = runs(lines)
    assert [(old.text, new.text) for old, new, alike in run if alike] == [
        ("return parse(text)", "return parse(text, 1)")
    ]


@given(*[st.lists(st.text("ab c", max_size=5), max_size=6)] * 2)
def test_pairing_keeps_every_line_once_and_in_order(removed, added):
    pairs = [pair for run in runs(changed(removed, added)) for pair in run]
    assert [pair.old.text for pair in pairs if pair.old] == removed
    assert [pair.new.text for pair in pairs if pair.new] == added


@pytest.mark.parametrize("dark", [True, False])
@pytest.mark.parametrize("depth", ["truecolor", "256", "standard"])
@pytest.mark.parametrize(("kind", "channel"), [("removed", 0), ("added", 1)])
def test_red_and_green_survive_every_colour_depth(dark, depth, kind, channel):
    app = SimpleNamespace(
        current_theme=SimpleNamespace(ansi=False, dark=dark), console=SimpleNamespace(color_system=depth)
    )
    tint, system = tint_of(app, kind), {"256": ColorSystem.EIGHT_BIT, "standard": ColorSystem.STANDARD}
    styles = [tint.line, tint.words] if has_shades(app) else [tint.line]
    shown = [
        Color.parse(it.removeprefix("on ")).downgrade(system.get(depth, ColorSystem.TRUECOLOR))
        for it in styles
    ]
    for rgb in (list(colour.get_truecolor()) for colour in shown):
        assert rgb.pop(channel) > max(rgb) + 25
    assert len({colour.get_truecolor() for colour in shown}) == len(styles)


@pytest.mark.parametrize(
    ("printed", "first"),
    [
        (
            "test_error_page PASSED\na.py::test_b FAILED\n=== FAILURES ===\n____ test_b ____\nE  no",
            "____ test_b ____",
        ),
        ("ok  \tshop/a\n--- FAIL: TestCart (0.00s)\nFAIL\tshop/b", "--- FAIL: TestCart (0.00s)"),
        ("0 errors so far\n\x1b[31merror[E0308]: mismatched types\x1b[0m", "error[E0308]: mismatched types"),
        ("building\nmake: *** [test] Error 1", "make: *** [test] Error 1"),
        ("all is quiet", None),
    ],
)
def test_the_first_failure_is_found(printed, first):
    rows = output_rows(printed)
    assert (None if (at := first_failure(rows)) is None else rows[at].text) == first


@pytest.mark.parametrize(
    ("printed", "lines"),
    [
        (
            "___ test_a ___\nself = <T>\n>  assert a\n_ _ _ _ _\nE   assert 0\n___ test_b ___\nE   other",
            ["test_a", "assert 0"],
        ),
        ("___ test_a ___\n\n[XPASS(strict)]", ["test_a", "[XPASS(strict)]"]),
        ("ok 1\nnot ok 2\n---\n  expected: 1", ["not ok 2", "  expected: 1"]),
        ("one\ntwo\nthree\nfour", ["two", "three", "four"]),
    ],
)
def test_the_gist_of_a_failure_is_its_name_and_its_cause(printed, lines):
    rows = output_rows(printed)
    assert gist(Output(rows, first_failure(rows))) == lines


class Viewer(Frame):
    CSS_PATH = "../../../panes/work/work.tcss"

    def body(self):
        yield DiffView()


async def test_more_context_keeps_the_change_in_sight_from_the_name_of_its_file(sandbox):
    old = [f"line {number}" for number in range(300)]
    folder = sandbox.repo(files={"a": joined(old)})
    sandbox.commit(folder, {"a": joined([*old[:150], "the change", *old[150:]])})
    async with drive(Viewer()) as pane:
        view = pane.app.query_one(DiffView)
        view.show_diff(flatten(changes.diff(Repo(folder), "HEAD^", "HEAD", 3)), "")
        await pane.see("+ the change")
        view.hold_on_to_change()
        view.show_diff(flatten(changes.diff(Repo(folder), "HEAD^", "HEAD", 100)), "", keep_place=True)
        await pane.see("+ the change", "line 158")


async def test_code_wraps_between_words_and_both_halves_are_searched(diff_of):
    words = " ".join(f"argument_{number}" for number in range(12))
    files = diff_of({"a": "kept\nold name here\n"}, {"a": f"kept\nnew name here\n{words}\n"})
    async with drive(Viewer()) as pane:
        view = pane.app.query_one(DiffView)
        for side_by_side in (False, True):
            view.show_diff(flatten(files, side_by_side=side_by_side), "")
            await pane.see(*(f"argument_{number} " for number in range(12)))
        await pane.see(re.compile(r"2 - old name here +│2 \+ new name here"))
        view.set_filter("old name")
        assert view.current.text == "new name here"


def test_a_string_of_several_lines_is_coloured_throughout():
    spans = syntax_spans(lexer_for("src/app.py"), ['x = """', "if inside", '"""', "if x: pass"])
    assert {span.style for span in spans[1]} == {WARN}
    assert (spans[3][0].end, spans[3][0].style) == (2, SPECIAL)
    assert lexer_for("notes.no-such-kind") is None


def test_a_line_is_followed_through_a_rebase(diff_of):
    new = ["top", "top too", *OLD[:9], *OLD[12:30], "middle", *OLD[30:]]
    hunks = diff_of({"a": joined(OLD)}, {"a": joined(new)}, 0)[0].hunks
    for number, line in enumerate(OLD, 1):
        assert line not in new or new[line_now(hunks, number) - 1] == line
    assert line_now(hunks, 0) == 0


def test_a_remark_stands_at_its_line_or_else_under_its_file(diff_of):
    remarks = [
        Remark("a", 20, "high", "at the line", BAD),
        Remark("a", 20, "you", "at the removed line", SPECIAL, True, "line 20"),
        Remark("a", 2, "low", "outside the hunk", WARN),
        Remark("a", 21, "you", "outdated", SPECIAL, False, "what it said then"),
    ]
    diff = flatten(diff_of({"a": joined(OLD)}, {"a": joined([*OLD[:19], "twenty", *OLD[20:]])}), remarks)
    assert [(diff.rows[at - 1].text, diff.rows[at].text) for at in diff.remark_rows] == [
        ("a", "low, line 2: outside the hunk"),
        ("low, line 2: outside the hunk", "you, line 21 as it was: outdated"),
        ("line 20", "you: at the removed line"),
        ("twenty", "high: at the line"),
    ]


def test_no_part_of_a_very_long_line_is_hidden(diff_of):
    line = "x=1;" * 5000
    rows = flatten(diff_of({"a.js": "\n"}, {"a.js": line + "\n"})).rows
    assert "".join(row.text for row in rows if row.kind == "added") == line


@pytest.mark.parametrize("theme", ["office-dark", "office-light", "ansi-dark"])
async def test_a_large_diff_is_coloured_only_where_it_is_seen(diff_of, theme):
    new = "".join(f"if value_{number}: pass\n" for number in range(50_000))
    diff = flatten(diff_of({"a.py": "if other_0: pass\n"}, {"a.py": new}))
    async with drive(Viewer()) as pane:
        pane.app.theme = theme
        view = pane.app.query_one(DiffView)
        view.show_diff(diff, "")
        await pane.see("+ if value_0: pass")
        segments = {segment.text.strip(): segment.style for segment in view.render_line(3)}
        if theme == "ansi-dark":  # It has no shades for a background, so the line itself is green.
            assert segments["if"].color.number == segments["value_0"].color.number == 2
        else:
            assert segments["if"].color != segments["value_0"].color
        assert segments["value_0"] != segments[": pass" if theme == "ansi-dark" else ":"]
        await pane.press("G")
        await pane.see("50000 + if value_49999: pass")
        assert len(view._blocks) <= 3


@given(st.lists(st.text("ab\r\n", max_size=6), max_size=8))
def test_check_output_reads_the_same_however_it_is_cut(chunks):
    log = GateLog(Path("unread"))
    for chunk in [*chunks, "end\n"]:
        log.take(Heard(False, [Line("A-1", "output", chunk)]))
    assert log.rows == output_rows("".join(chunks) + "end")

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.gate.log import Line
from office.git import changes
from office.git.repo import Repo
from panes.shared.frame import Frame
from panes.shared.look import BAD, SPECIAL, WARN
from panes.work.colouring import changed_words, lexer_for, syntax_spans
from panes.work.diff_rows import Remark, flatten, line_now
from panes.work.diff_view import DiffView
from panes.work.gate_log import GateLog, Heard, output_rows
from tests.support.panes import drive

OLD = [f"line {number}" for number in range(1, 41)]


@pytest.fixture
def diff_of(sandbox):
    def between(old, new):
        folder = sandbox.repo(files=old)
        sandbox.commit(folder, new)
        return changes.diff(Repo(folder), "HEAD^", "HEAD")

    return between


def joined(lines):
    return "".join(f"{line}\n" for line in lines)


def test_only_the_words_that_differ_are_marked():
    text = "total = price * count + tax"
    assert [text[a:b] for a, b in changed_words(text, "total = price * amount")] == ["count + tax"]
    assert changed_words(text, "import os") == []


def test_a_string_of_several_lines_is_coloured_throughout():
    spans = syntax_spans(lexer_for("src/app.py"), ['x = """', "if inside", '"""', "if x: pass"])
    assert {span.style for span in spans[1]} == {WARN}
    assert (spans[3][0].end, spans[3][0].style) == (2, SPECIAL)
    assert lexer_for("notes.no-such-kind") is None


def test_a_line_is_followed_through_a_rebase(diff_of):
    new = ["top", "top too", *OLD[:9], *OLD[12:30], "middle", *OLD[30:]]
    hunks = diff_of({"a": joined(OLD)}, {"a": joined(new)})[0].hunks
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
    class Viewer(Frame):
        CSS_PATH = "../../../panes/work/work.tcss"

        def body(self):
            yield DiffView()

    new = "".join(f"if value_{number}: pass\n" for number in range(50_000))
    diff = flatten(diff_of({"a.py": "if other_0: pass\n"}, {"a.py": new}))
    async with drive(Viewer()) as pane:
        pane.app.theme = theme
        view = pane.app.query_one(DiffView)
        view.show_diff(diff, "")
        await pane.see("+ if value_0: pass")
        segments = {segment.text.strip(): segment.style for segment in view.render_line(3)}
        assert segments["if"].color != segments["value_0"].color
        assert segments["value_0"] != segments[":"]
        await pane.press("G")
        await pane.see("50000 + if value_49999: pass")
        assert len(view._blocks) <= 3


@given(st.lists(st.text("ab\r\n", max_size=6), max_size=8))
def test_check_output_reads_the_same_however_it_is_cut(chunks):
    log = GateLog(Path("unread"))
    for chunk in [*chunks, "end\n"]:
        log.take(Heard(False, [Line("A-1", "output", chunk)]))
    assert log.rows == output_rows("".join(chunks) + "end")

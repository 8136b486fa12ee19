"""The shared widgets, in an app that needs no server."""

import threading

import pytest
from rich.cells import cell_len

from office.base.errors import OfficeError
from panes.shared.containers import Page, Tabs
from panes.shared.dialogs import Choice
from panes.shared.frame import Frame
from panes.shared.keys import key, spelled
from panes.shared.table import Column, Heading, Table
from tests.support.panes import drive

HOSTILE = "[/src/x] [red]r[/] \x1b]0;title\x07 \x9b31m 日本語 #(date)"

pytestmark = pytest.mark.usefixtures("sandbox")


class Sample(Frame):
    HEADING = "Sample"
    BINDINGS = [
        key("sample.remove", "x", "Remove", "Remove the marked row."),
        key("sample.rename", "e", "Rename", "Rename the marked row."),
        *(key(f"sample.spare{n}", f"f{n}", f"Spare key {n}", "Does nothing.") for n in range(1, 7)),
    ]

    def __init__(self, rows):
        super().__init__()
        self.rows, self.drawn, self.answers = rows, [], []
        self.table = Table([Column("NAME")], key=str, cells=self.cells, empty="no rows", id="rows")

    def cells(self, row):
        self.drawn.append(row)
        return (row,)

    def body(self):
        yield Tabs(self.table, Page(id="notes"))

    def on_mount(self):
        if self.rows is not None:
            self.table.show(self.rows)

    def why_not_remove(self):
        return None if self.table.current else "There is no row to remove."

    def action_remove(self):
        row = self.table.current
        self.confirm("Remove", f"Remove {row}?", lambda: self.answers.append(row))

    def action_rename(self):
        self.ask("Rename", self.answers.append, multiline=True, check=self.check_name)

    def check_name(self, name):
        if name == "taken":
            raise OfficeError("usage", "That name is taken.", "Choose another.")


def numbered(count):
    return [f"row {number}" for number in range(count)]


async def test_loading_and_empty_look_different_and_a_key_that_cannot_act_says_why():
    async with drive(Sample(None)) as pane:
        await pane.see("loading…")
        pane.app.table.show([])
        await pane.see("no rows")
        await pane.press("x")
        await pane.see("There is no row to remove.")


async def test_a_key_draws_no_more_rows_of_5000_than_fit():
    async with drive(Sample(numbered(5000))) as pane:
        await pane.press("G", "k")
        await pane.see("▌row 4998")
        assert len(set(pane.app.drawn)) <= 2 * 23


async def test_an_update_moves_neither_cursor_nor_view_and_a_dialog_keeps_its_row():
    async with drive(Sample(numbered(100))) as pane:
        await pane.press("pagedown", "pagedown", "k", "k")
        await pane.see("▌row 36")
        before = [line[:20].rstrip() for line in pane.lines()]
        pane.app.table.show([Heading("New"), "a", "b", *numbered(100)])
        await pane.pilot.pause()
        assert [line[:20].rstrip() for line in pane.lines()] == before
        await pane.press("x")
        pane.app.table.show(["a", "b"])
        await pane.see("Remove row 36?")
        await pane.press("y")
        assert pane.app.answers == ["row 36"]


async def test_the_cursor_skips_headings_and_the_mouse_moves_it():
    async with drive(Sample([Heading("One"), "a", Heading("Two"), "b", "cherry"])) as pane:
        await pane.press("k")
        assert pane.app.table.current == "a"
        await pane.press("down")
        assert pane.app.table.current == "b"
        await pane.click_on("cherry")
        await pane.see("▌cherry")
        await pane.click_on("notes")
        await pane.gone("cherry")
        await pane.press("(")
        await pane.click_on("Remove")
        await pane.see("Remove cherry?")


async def test_the_filter_narrows_as_it_is_typed_and_escape_clears_it():
    async with drive(Sample([Heading("Fruit"), "Apple", "pear", Heading("Other"), "axe"])) as pane:
        await pane.press("/", "a", "P")
        await pane.gone("Other")
        await pane.press("enter")
        assert pane.app.table.items == ["Apple"]
        await pane.press("/", "z")
        await pane.see("nothing matches “aPz”")
        await pane.press("escape")
        await pane.see("Apple", "pear", "axe")
        assert pane.app.focused is pane.app.table


async def test_the_cursors_row_stays_when_an_update_takes_it_out_of_the_filter():
    states, app = {"a": "running", "b": "running"}, Sample(["a", "b"])
    app.table = Table([Column("NAME")], key=str, cells=app.cells, search=states.get, id="rows")
    async with drive(app) as pane:
        await pane.press("/", "r", "enter")
        states["a"] = "done"
        app.table.show(["a", "b"])
        assert (app.table.current, app.table.items) == ("a", ["a", "b"])


async def test_footer_help_and_palette_come_from_the_keys_and_follow_a_remapping():
    async with drive(Sample(["a"])) as pane:
        pane.app.set_keymap({"sample.remove": "d"})
        await pane.see("d Remove", "more", "? Keys")
        assert "Spare key 6" not in pane.screen()
        await pane.press("?")
        await pane.see("d Remove the marked row.", "F6")
        await pane.press("escape", "x", ":")
        await pane.type("remove")
        await pane.press("enter")
        await pane.see("Remove a?")


async def test_a_message_ends_with_a_mark_only_where_it_does_not_fit():
    async with drive(Sample(["a"])) as pane:
        pane.app.say("one\ntwo\nthree\nfour\nfive")
        await pane.see("four")
        assert pane.line_with("four").strip() == "four…"
        pane.app.say("five\nsix\nseven\neight")
        await pane.see("eight")
        assert pane.line_with("eight").strip() == "eight"


async def test_text_from_outside_neither_acts_nor_breaks_the_layout():
    async with drive(Sample([HOSTILE * 3]), size=(61, 20)) as pane:
        pane.app.say(HOSTILE)
        await pane.see("[/src/x] [red]r[/] ␛]0;title␇")
        pane.app.pick(HOSTILE, [Choice(1, HOSTILE, HOSTILE)], print, message=HOSTILE)
        await pane.paste(HOSTILE)
        screens = [pane.screen()]
        await pane.press("escape")
        pane.app.ask("Title", print, value=HOSTILE)
        await pane.see("Title", "[red]")
        screens.append(pane.screen())
        await pane.press("escape", "e")
        await pane.paste(HOSTILE)
        await pane.see("Rename", "[red]")
        screens.append(pane.screen())
        await pane.press("enter")
        assert pane.app.answers == [HOSTILE]
        for line in "\n".join(screens).split("\n"):
            assert line.isprintable() and cell_len(line) <= 61


async def test_asking_refuses_at_the_field_and_takes_an_editor(monkeypatch):
    monkeypatch.setenv("EDITOR", "sed -i 's/taken/one\\ntwo/'")
    async with drive(Sample([])) as pane:
        await pane.press("e", "enter")
        await pane.see("This is empty.")
        await pane.type("taken")
        await pane.press("enter")
        await pane.see("That name is taken. Choose another.")
        await pane.press("ctrl+o", "ctrl+j", "3", "enter")
        assert pane.app.answers == ["one\ntwo\n3"]


async def test_a_failing_job_is_shown_without_its_locals_and_a_stuck_one_does_not_block_quitting(sandbox):
    def fails():
        token = "-".join(["very", "secret"])
        return token / 2

    stuck = threading.Event()
    async with drive(Sample([])) as pane:
        pane.app.perform("Dividing", fails)
        await pane.see("TypeError")
        await pane.press("enter")
        pane.app.perform("Waiting", stuck.wait)
        await pane.see("Waiting…")
    stuck.set()
    assert "very-secret" not in (sandbox.office_home / "state" / "last-crash.txt").read_text()


async def test_a_burst_of_loads_runs_the_first_and_the_last():
    gate, loaded = threading.Event(), []
    async with drive(Sample([])) as pane:
        for number in range(50):
            pane.app.fetch("rows", lambda number=number: gate.wait() and number, loaded.append)
        gate.set()
        await pane.until(lambda: pane.app.jobs.idle)
    assert loaded == [0, 49]


async def test_no_color_draws_no_colour_and_still_marks_the_cursor(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with drive(Sample(["a", "b"])) as pane:
        await pane.see("▌a")
        styles = [part.style for strip in pane.app.screen._compositor.render_strips() for part in strip]
        colours = {colour for style in styles if style for colour in (style.color, style.bgcolor) if colour}
        assert all(colour.is_default for colour in colours)


async def test_every_theme_draws():
    async with drive(Sample(["a"])) as pane:
        for theme in ("office-light", "ansi-light", "nord"):
            pane.app.theme = theme
            await pane.pilot.pause()
            await pane.see("▌a")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("question_mark", "?"),
        ("slash", "/"),
        ("ctrl+s", "Ctrl+S"),
        ("R", "R"),
        ("escape", "Esc"),
        ("f2", "F2"),
    ],
)
def test_keys_are_spelled_as_people_write_them(name, shown):
    assert spelled(name) == shown

"""The dialogs that all panes share, in an app that needs no server."""

import queue
from types import SimpleNamespace

import pytest

from panes.shared.bars import Footer
from panes.shared.dialogs import Choice
from panes.shared.fields import Field
from panes.shared.frame import Frame
from panes.shared.keys import ACTIONS, Action, key
from panes.shared.task_dialogs import _to_each
from panes.shared.text_box import TextBox
from panes.shared.theme_picker import ThemePicker
from tests.support.panes import WIDE, drive

pytestmark = pytest.mark.usefixtures("sandbox")
sixteen_colours = pytest.mark.parametrize("theme", ["ansi-dark", "ansi-light"])


class Form(Frame):
    BINDINGS = [
        key("form.undo", "u", "Undo", "Take it back."),
        key("form.read", "w", "Read", "Read it before you send it."),
        key("form.send_all", "M", "Send all", "Let everything go."),
        key("form.send", "m", "Send", "Let it go."),
    ]
    sent = False

    def body(self):
        yield TextBox(placeholder="a hint")
        yield Field("Q")

    def why_not_undo(self):
        return "Nothing was done."

    def action_send(self):
        self.sent = True


def style_of(pane, text):
    parts = (part for strip in pane.app.screen._compositor.render_strips() for part in strip)
    return next(part.style for part in parts if text in part.text)


async def test_the_palette_starts_with_what_can_act_and_enter_takes_the_action_of_the_typed_name():
    async with drive(Form()) as pane:
        pane.app.screen.set_focus(None)
        await pane.press(":")
        await pane.see("▌w      Read")
        await pane.type("send")
        await pane.see("▌m      Send")
        await pane.press("enter")
        await pane.until(lambda: pane.app.sent)


async def test_a_list_takes_the_room_that_its_notes_need():
    note = "word " * 15 + "end"
    async with drive(Form(), WIDE) as pane:
        pane.app.pick("Roles", [Choice(1, "builder", note)], print)
        await pane.see(note)


async def test_a_theme_shows_while_it_is_marked_and_escape_brings_the_former_one_back():
    async with drive(Form()) as pane:
        app = pane.app
        app.theme = "office-light"
        app.push_screen(ThemePicker(app.available_themes.values(), app.theme))
        await pane.see("▌office-light", "ansi-light", "your terminal's own 16 colours")
        await pane.press("down")
        await pane.until(lambda: app.theme == "ansi-dark")
        await pane.press("escape")
        await pane.gone("Theme")
        assert app.theme == "office-light"


@sixteen_colours
async def test_in_16_colours_the_pane_shows_behind_a_dialog_without_its_keys(theme):
    async with drive(Form()) as pane:
        pane.app.theme = theme
        footer = pane.app.query_one(Footer)
        pane.app.confirm("Send?", "It goes.", print)
        await pane.see("It goes.", "y Yes")
        await pane.until(lambda: pane.app.screen.styles.background.is_transparent and not footer.visible)
        await pane.press("escape")
        await pane.see("Ctrl+O Editor")


@sixteen_colours
async def test_in_16_colours_hints_and_cursors_can_be_told_on_any_background(theme):
    async with drive(Form()) as pane:
        pane.app.theme = theme
        await pane.see("a hint")
        await pane.until(lambda: style_of(pane, "hint").dim)
        pane.app.query_one(TextBox).text = "Z"
        for kind, letter in ((TextBox, "Z"), (Field, "Q")):
            pane.app.screen.set_focus(pane.app.query_one(kind))
            await pane.press("home")
            await pane.until(lambda letter=letter: pane.shows(letter) and style_of(pane, letter).reverse)
            style = style_of(pane, letter)
            assert style.color.is_default and style.bgcolor.is_default
        colours = pane.app.get_css_variables()
        assert colours["scrollbar-background"] == colours["border-blurred"] == "ansi_default"


async def test_a_key_that_is_not_offered_gives_no_reason(monkeypatch):
    said = []
    elsewhere = Action(said.append, lambda _: "About another tab.", lambda _: False, lambda _: True)
    monkeypatch.setitem(ACTIONS, "form.adopt", elsewhere)
    async with drive(Form()) as pane:
        monkeypatch.setattr(pane.app, "say", lambda *words: said.append(words))
        assert not await pane.app.run_action("act('form.adopt')")
        assert not said


async def test_acting_on_several_tasks_says_how_far_it_is():
    tasks, turns = [SimpleNamespace(key=f"APP-{number}") for number in (4, 7)], queue.Queue()
    async with drive(Form()) as pane:
        _to_each(pane.app, "Retrying", tasks, lambda _: turns.get(), lambda _: "Both run.")
        for step in ("Retrying: APP-4, 1 of 2…", "Retrying: APP-7, 2 of 2…"):
            await pane.see(step)
            turns.put(None)
        await pane.see("Both run.")

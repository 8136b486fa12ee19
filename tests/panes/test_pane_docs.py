"""The manual's tables of keys are what the bindings say."""

import pytest

from panes import registry
from panes.board.app import BoardPane
from panes.new.app import NewPane
from panes.shared.app import PaneApp
from panes.shared.frame import Frame
from panes.shared.keys import MOVE_KEYS, spelled
from panes.shared.states import LOOKS
from panes.shared.text_box import TextBox
from panes.work.keys import DECIDING, IN_THE_WORKTREE, READING
from panes.work.race.view import RaceView
from tests.support.sandbox import ROOT

TABLES = {
    "every pane": [*MOVE_KEYS, *Frame.BINDINGS, *PaneApp.BINDINGS],
    "text": TextBox.BINDINGS,
    "board": BoardPane.BINDINGS,
    "deciding": DECIDING,
    "reading": READING,
    "worktree": IN_THE_WORKTREE,
    "race": RaceView.BINDINGS,
    "new": NewPane.BINDINGS,
}


def key_table(bindings):
    def keys(binding):
        return " ".join(f"`{spelled(key)}`" for key in binding.key.split(","))

    rows = (f"| {keys(binding)} | {binding.tooltip} | `{binding.id}` |" for binding in bindings)
    return "\n".join(["| Key | Does | Name |", "|---|---|---|", *rows]) + "\n\n"


@pytest.mark.parametrize("name", TABLES)
def test_the_page_on_panes_has_each_table_of_keys(name):
    table = key_table(TABLES[name])
    assert table in (ROOT / "docs" / "panes.md").read_text(), f"It should read:\n{table}"


def test_the_table_of_states_explains_every_sign():
    page = (ROOT / "docs" / "tasks.md").read_text()
    assert [state for state, (sign, _) in LOOKS.items() if f"| `{sign} " not in page] == []


@pytest.mark.parametrize("name", ["shell", *registry.APPS])
def test_every_pane_has_a_picture(name):
    assert "</svg>" in (ROOT / "docs" / "pictures" / f"{name}.svg").read_text()

"""Board with the keeper: checks, the queue, and what is said when either is in trouble."""

import os
import signal

from office.config import project as project_config
from office.config.check import set_check
from office.keeper import asking, life
from office.landing.undo import undo
from office.records.last_viewed import note_look
from office.tasks.chosen import choose
from office.tasks.lookup import get_task
from tests.support.model import finish
from tests.support.panes import WIDE, open_pane, row
from tests.support.tasks import change, unassigned


async def test_changes_are_approved_together_queue_in_order_and_one_is_taken_out(office, tmp_path):
    go = tmp_path / "go"
    set_check(office.folder, f"until [ -e {go} ]; do sleep 0.05; done")
    project_config.set_value(office.folder, "gate.ahead", "off")
    one, two, three = (change(office, name, {name: "a\nb\n"}) for name in ("One", "Two", "Three"))
    note_look(office.store, one.id, one.tip)
    note_look(office.store, two.id, "an earlier commit")
    async with open_pane("board", office, WIDE) as pane:
        await pane.see(row(three, "not checked"), "C Check")
        await pane.press("*")
        await pane.see("3 marked")
        await pane.press("m")
        await pane.see(
            "Merge 3 changes into main?",
            row(one, "+2 -0", "not run", " read"),
            row(two, "has moved"),
            row(three, "not read"),
        )
        await pane.press("G", "K", "K", "y")
        await pane.see("Queue  3", row(three, "landing", "1. "), row(one, "2. "), row(two, "3. "))
        assert not pane.shows("marked")
        await pane.press("G")
        await pane.see(f"▌ {two.key}", "x Unqueue")
        await pane.press("x")
        await pane.see("Queue  2", row(two, "not checked"))
        go.touch()
        await pane.see(row(three, "merged"), row(one, "merged"), "2 of 3 merged")

        await pane.press("g", "C")
        await pane.see(row(two, "ready to merge"), "check passed")
        await pane.press("M")
        await pane.see(f"Merge {two.key} into main?", "✓ passed")
        await pane.press("y")
        await pane.see(row(two, "merged"), f"{two.key} merged into main at")
        assert {"One", "Two", "Three"} <= {path.name for path in office.folder.iterdir()}
        undo(office, two.key)
        await pane.see(row(two, "undone"), f"{two.key} the landing was taken back: main is at")
        assert not pane.shows(f"{two.key} merged into main at")


async def test_changes_that_overlap_say_so_and_one_lands_by_itself_after_its_key(model, office):
    set_check(office.folder, "true")
    one, two = (change(office, name, {"README.md": f"# {name}\n"}) for name in ("One", "Two"))
    model.script(*finish({}))
    async with open_pane("board", office, WIDE) as pane:
        rung = []
        pane.app.bell = lambda: rung.append(True)
        await pane.see(row(one, "ready to merge", f"≠ {two.key}"), row(two, "ready to merge", f"≠ {one.key}"))
        assert not rung
        await pane.press("L")
        await pane.see(f"Let {two.key} land without asking?", "costs tokens")
        await pane.press("y")
        await pane.see(row(two, "merged"), row(one, "conflicts"))
        await pane.until(lambda: rung, "the bell")
        await pane.press("g", "L", "y")
        await pane.see(row(one, "auto"))
        await pane.press("L")
        await pane.see(f"{one.key} will wait for you.")
    assert get_task(office, one.key).land == "ask"


async def test_a_pane_starts_the_keeper_unseen_and_says_when_it_is_stopped_or_the_base_is_broken(office):
    choose(office, unassigned(office, "Idle").id)
    async with open_pane("board", office) as pane:
        said = []
        show = pane.app.warning_bar.show
        pane.app.warning_bar.show = lambda warnings: (said.extend(warnings), show(warnings))
        await pane.see("Idle")
        first = await pane.until(lambda: (health := life.health(office)).report and health.pid)
        assert not said

        os.kill(first, signal.SIGKILL)
        await pane.until(lambda: life.health(office).pid not in (None, first), "another keeper")

        life.stop(office)
        await pane.see("Nothing is checked or landed: the keeper was stopped. See Repair (8).")
        set_check(office.folder, "false")
        asking.ask_check(office, None)
        life.start(office)
        await pane.gone("the keeper was stopped")
        await pane.until(lambda: pane.app.snapshot.base_problem, "the base's check")
        await pane.see(pane.app.snapshot.base_problem)

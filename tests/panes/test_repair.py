import re

from office.config import kept_copy
from office.config import project as project_config
from office.config.check import check_path
from office.config.project import config_path
from office.keeper import life
from office.paperclip import projects
from office.repair import server_checks
from tests.support.model import fail
from tests.support.panes import both_sizes, open_pane, unreachable


@both_sizes
async def test_looks(model, office, steady, snapshot, size, monkeypatch):
    monkeypatch.setattr(server_checks, "LOW_BYTES", 0)
    steady += [
        (r"[\d.]+ [GM]iB", "9.0 GiB"),
        (r"\d+ skills?, .* of", "2 skills, 1.0 KiB of"),
        (r"pid \d+", "pid 1"),
    ]
    async with open_pane("repair", office, size) as pane:
        await pane.see(re.compile(r"Fine  \d"))
        assert await pane.picture() == snapshot(name="empty")

        check_path(office.folder).unlink()
        kept_copy.discard(office.folder)
        projects.set_policy(office.api, office.project_id, {"enabled": False})
        await pane.press("r")
        await pane.see("Failing  2")
        await pane.press("escape")
        assert await pane.picture() == snapshot(name="full")

    with unreachable():
        async with open_pane("repair", office, size) as pane:
            await pane.see(re.compile(r"Not checked  \d"))
            assert await pane.picture() == snapshot(name="unreachable")


async def test_problems_come_first_and_f_fixes_the_chosen_one(model, office):
    projects.set_policy(office.api, office.project_id, {"enabled": False})
    async with open_pane("repair", office) as pane:
        await pane.see("Failing  1", "f fixes it: Give each task a worktree")
        await pane.press("f")
        await pane.see("Fixed worktree policy.")
        assert not pane.shows("Failing")

        await pane.press("G", "f")
        await pane.see("Nothing is wrong with")

        # It notices by itself, and goes on working without a harness.toml that it can read.
        good = config_path(office.folder).read_text()
        config_path(office.folder).write_text("base = \n")
        await pane.see("1 fail")
        await pane.press("g", "f")
        await pane.see("office cannot fix this for you.")

        config_path(office.folder).write_text(good)
        check_path(office.folder).unlink()
        kept_copy.discard(office.folder)
        await pane.see("✗ fail   check.sh")
        assert model.requests == []


async def test_a_model_is_tried_only_after_a_yes(model, office):
    model.script(fail(401))
    async with open_pane("repair", office) as pane:
        await pane.see(re.compile(r"Fine  \d"))
        await pane.press("t")
        await pane.see("This costs a few tokens.")
        assert model.requests == []
        await pane.press("y")
        await pane.see("Failing  1", "agent Builder trial", "401")
        await pane.press("r")
        await pane.gone("agent Builder trial")


async def test_fix_all(office, terminal):
    check_path(office.folder).unlink()
    kept_copy.discard(office.folder)
    async with open_pane("repair", office) as pane:
        await pane.see("Failing  1")
        await pane.press("F")
        await pane.until(lambda: check_path(office.folder).exists(), "check.sh")
        await pane.gone("no tmux session")
        await pane.gone("Failing")


async def test_a_folder_that_is_not_adopted(sandbox):
    async with open_pane("repair", sandbox.repo()) as pane:
        await pane.see("nothing could be checked", "is not in an adopted folder")


async def test_what_costs_money_is_turned_on_only_by_its_own_key_and_a_yes(model, office, terminal):
    project_config.set_value(office.folder, "gate.fix_rounds", "")
    check_path(office.folder).unlink()
    kept_copy.discard(office.folder)
    async with open_pane("repair", office) as pane:
        await pane.see("Failing  1")
        await pane.press("F")
        await pane.gone("Failing")
        assert office.config.gate.fix_rounds == 0
        await pane.click_on("send-backs")
        await pane.press("f")
        await pane.see("Turn on send-backs?", "costs up to 2 more runs for a task")
        assert office.config.gate.fix_rounds == 0
        await pane.press("y")
        await pane.see("Fixed send-backs.")
    assert office.config.gate.fix_rounds == 2


async def test_a_keeper_that_was_stopped_is_started_by_its_row(model, office):
    life.start_and_wait(office)
    life.stop(office)
    async with open_pane("repair", office) as pane:
        await pane.click_on("The keeper was stopped")
        await pane.press("f")
        await pane.see("Fixed keeper.")
    assert life.health(office).state == "working"

import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from office.agents.team import add_agent
from office.config import project as project_config
from office.config.check import check_path, read_check, set_check
from office.config.notes import read_notes, set_notes
from office.costs.ledger import record_review
from office.paperclip.projects import create_project, get_project
from office.records.offices import save_binding
from office.records.runs import Usage
from office.tasks.sharing import FROM_HERE
from panes.shared.places import path_end
from panes.switcher import Switcher
from tests.support.panes import WIDE, both_sizes, drive, open_pane, unreachable
from tests.support.tasks import change


@pytest.fixture
def steady(steady, sandbox):
    steady.append((re.escape(str(sandbox.root)), ""))
    return steady


async def every_tab(pane):
    pictures = [await pane.picture()]
    for _ in ("projects", "costs"):
        await pane.press(")")
        pictures.append(await pane.picture())
    await pane.press("(", "(", "S")
    await pane.see("Switcher")
    return "\n\n".join([*pictures, await pane.picture()])


async def choose(pane, label):
    await pane.see(label)
    await pane.click_on(f"{label:<14}")
    await pane.press("enter")


@both_sizes
async def test_looks(sandbox, office, steady, snapshot, size):
    set_notes(office.folder, "")
    async with open_pane("project", office, size) as pane:
        assert await every_tab(pane) == snapshot(name="empty")

    with unreachable():
        async with open_pane("project", office, size) as pane:
            assert await every_tab(pane) == snapshot(name="unreachable")

    other = sandbox.adopt(sandbox.repo("shop"), "[b]shop 日本")
    create_project(office.api, office.company_id, "website", "/srv/website", "build-server")
    task = change(office, "Add a STATUS.md", {"STATUS.md": "ok\n"})
    change(other, "Fix list[int] in [/src]", {"a.py": "\n"})
    set_check(office.folder, "make lint\nmake test")
    set_notes(office.folder, "Keep changes small.\nRun the tests.")
    project_config.set_value(office.folder, "budget.month_usd", "20")
    record_review(office, "", "ocr", Usage(input=12_000, output=300, reported_usd=0.0042, model="m"))
    record_review(office, "", "ocr", Usage(input=500, output=10, model="no-such-model"))
    sandbox.run("-C", office.folder, "task", "wait", task.key)
    async with open_pane("project", office, size) as pane:
        assert await every_tab(pane) == snapshot(name="full")


@both_sizes
async def test_the_switcher_before_there_is_an_office(sandbox, snapshot, size):
    async with drive(Switcher(sandbox.root), size) as pane:
        await pane.see("no offices yet")
        await pane.until(lambda: pane.app.screen.has_class("-wide" if size == WIDE else "-normal"))
        await pane.pilot.pause()
        assert pane.screen() == snapshot
        await pane.press("enter")
        await pane.see("No project is chosen.")


async def test_each_kind_of_option_can_be_changed(sandbox, office):
    sandbox.git(office.folder, "branch", "develop")
    add_agent(office, "Second", "builder")
    comments = [line for line in check_path(office.folder).read_text().splitlines() if line.startswith("#")]
    async with open_pane("project", office, (100, 40)) as pane:
        await pane.settled()
        for label, key, value in [
            ("base branch", "base", "develop"),
            ("default agent", "default_agent", "Second"),
            ("landing", "landing", "pr"),
        ]:
            await choose(pane, label)
            await pane.see("type to narrow")
            await pane.type(value)
            await pane.press("enter")
            await pane.see(re.compile(f"{label} +{value}"))
            assert getattr(office.config, key) == value
        policy = get_project(office.api, office.project_id).execution_workspace_policy
        assert policy["workspaceStrategy"]["baseRef"] == "refs/heads/develop"

        await choose(pane, "check")
        await pane.paste('printf "a\\n"\ntest -f [x]')
        await pane.press("enter")
        await pane.see('printf "a\\n"  +1 line')
        assert read_check(office.folder).endswith('printf "a\\n"\ntest -f [x]\n')
        assert set(comments) <= set(check_path(office.folder).read_text().splitlines())
        await pane.gone("no check configured")

        await choose(pane, "time limit")
        await pane.type("x")
        await pane.press("enter")
        await pane.see("cannot be '1800x'")
        await pane.press("backspace", "backspace", "enter")
        await pane.see(re.compile(r"time limit +180 "))

        set_notes(office.folder, "")
        await pane.see(re.compile(r"notes +none"))
        await choose(pane, "notes")
        await pane.type("Be brief.")
        await pane.press("enter")
        await pane.see("Saved the notes.")
        assert read_notes(office.folder) == "Be brief.\n"
        os.environ["EDITOR"] = "echo From the editor. >>"
        await pane.press("e")
        await pane.see("From the editor.")


async def test_a_broken_file_shows_no_old_values_and_can_be_mended(office):
    path = project_config.config_path(office.folder)
    good = path.read_text()
    async with open_pane("project", office) as pane:
        await pane.see("base branch")
        path.write_text(good + "\n[[[\n")
        await pane.see("press e to mend harness.toml")
        assert not pane.shows("base branch")
        Path(office.folder, "good").write_text(good)
        os.environ["EDITOR"] = "cp good"
        await pane.press("e")
        await pane.see("base branch")


async def test_a_teammates_clone_says_where_the_agents_work(office):
    save_binding(replace(office.binding, elsewhere="/srv/app on build-server"))
    async with open_pane("project", office) as pane:
        await pane.see("agents work in /srv/app on build-server.", FROM_HERE)


async def test_a_project_that_cannot_be_entered_says_why(sandbox, office):
    moved = sandbox.adopt(sandbox.repo("moved"))
    moved.folder.rename(sandbox.root / "elsewhere")
    website = create_project(office.api, office.company_id, "website", "/srv/website", "build-server")
    async with open_pane("project", office) as pane:
        await pane.settled()
        await pane.press(")")
        await pane.see("website", "nothing runs, and nothing needs you")
        task = change(office, "A late change", {"a": "1"})
        await pane.see(f"{task.key} ready to merge A late change")
        await pane.press("j", "enter")
        await pane.see("If it has moved, run `office` in its new place.")
        await pane.press("j", "enter")
        await pane.see(f"office FOLDER --project {website.id}")

        await pane.press("S")
        await pane.see("Switcher", "moved")
        await pane.press("/")
        await pane.type("no such")
        await pane.see("nothing matches")
        await pane.press("escape")
        await pane.gone("nothing matches")
        assert pane.shows("Switcher")
        await pane.press("escape")
        await pane.gone("Switcher")


@given(st.text("a/日 ", min_size=1, max_size=60), st.integers(1, 40))
def test_a_path_fits_and_keeps_its_end(path, room):
    shown = path_end(path, room)
    assert shown.cell_length <= room
    assert path.endswith(shown.plain.removeprefix("…"))

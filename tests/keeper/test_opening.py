"""The keeper of a new session serves Board first."""

import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from office.keeper import life, opening
from office.keeper.publishing import Publisher, Reader
from office.records.keeper import KeeperFiles
from office.session import startup
from office.status.feed import current
from office.tasks.state import State
from tests.support.tasks import change
from tests.support.waiting import DEADLINE, wait_for


@pytest.fixture
def marker(sandbox):
    return sandbox.root / "starting"


def start_for_board(office, marker):
    """Returns the first that it publishes. Board's head start lasts until then, however slow the machine."""
    reader = Reader(KeeperFiles(office.state_dir))
    life.stop(office, by_person=False)
    marker.touch()
    life.start(office, {startup.VARIABLE: str(marker)})
    return wait_for(lambda: marker.touch() or reader.read(), "its first word", every=0.02)


def test_what_it_shows_first_is_already_true_and_then_it_goes_to_work(office, sandbox, marker):
    by_hand = change(office, "Merged by hand", {"a.txt": "a\n"})
    waiting = change(office, "Waits", {"b.txt": "b\n"})
    life.stop(office, by_person=False)
    sandbox.git(office.folder, "merge", "-q", by_hand.branch)
    (waiting.worktree / "left.txt").touch()
    began = time.monotonic()

    first = start_for_board(office, marker)

    assert first.polled_at >= began and first.snapshot.keeper_problem is None
    assert first.snapshot.find(by_hand.key).merged
    assert first.snapshot.find(waiting.key).state is State.UNCOMMITTED
    marker.unlink()
    wait_for(lambda: life.health(office).report, "its own first look")
    assert [task.key for task in first.snapshot.tasks] == [task.key for task in current(office).tasks]


def test_it_publishes_and_then_holds_back_until_board_has_drawn(office, marker, monkeypatch):
    task, files = change(office, "Open", {"a.txt": "a\n"}), KeeperFiles(office.state_dir)
    life.stop(office)
    files.published.unlink(missing_ok=True)
    marker.touch()
    monkeypatch.setenv(startup.VARIABLE, str(marker))
    monkeypatch.setattr(startup, "_HEAD_START_SECONDS", DEADLINE)
    monkeypatch.setattr(opening, "_LOOK_SECONDS", DEADLINE)

    with ThreadPoolExecutor() as pool:
        serving = pool.submit(opening.serve_board_first, office, Publisher(files))
        assert wait_for(Reader(files).read, "the tasks").snapshot.find(task.key).title == "Open"
        assert not wait([serving], timeout=0.2).done
        startup.board_has_drawn()
        serving.result(DEADLINE)


def test_a_first_look_that_fails_is_left_to_the_loop_which_says_why(office, marker):
    (office.folder / ".harness/harness.toml").write_text("base = [")

    assert start_for_board(office, marker).snapshot is None
    assert "harness.toml" in wait_for(lambda: life.health(office).report, "its report").problem.message

"""Losing `.harness/` never loosens the gate."""

import pytest

from office.base.errors import OfficeError
from office.config import check, kept_copy
from office.config import project as project_config
from office.context import open_office
from office.repair import project_checks
from office.repair.context import Context


def rows(offline):
    site = Context(offline.folder, print)
    looks = (project_checks.check_config, project_checks.check_script, project_checks.check_notes)
    return [row for look in looks for row in look(site)]


def fix(offline):
    while row := next((row for row in rows(offline) if row.fixable), None):
        row.remedy()


def files(offline):
    found = (path for path in (offline.folder / ".harness").rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mode & 0o100) for path in found}


@pytest.fixture
def strict(offline):
    (offline.folder / ".harness/lint.sh").write_text("test ! -e bad")
    check.set_check(offline.folder, 'sh "$(dirname "$0")/lint.sh"')
    offline.set("gate.require_review", "true")
    offline.set("budget.task_usd", "2")
    return offline


@pytest.mark.parametrize("loss", ["stash -uq", "clean -fdq", "clean -fq .harness/check.sh"])
def test_the_last_known_options_and_check_hold(strict, loss):
    bad, good, before = strict.task({"bad": "b"}), strict.task({"good": "g"}), files(strict)
    strict.git(*loss.split())

    config = open_office(strict.folder, start_server=False).config
    assert (config.gate.require_review, config.budget.task_usd) == (True, 2)
    strict.refused(bad, "check-failed")
    assert strict.merge(good).check.result == "passed"
    assert "The last known one applies" in rows(strict)[1].detail
    fix(strict)
    if "stash" in loss:
        assert "git stash pop" in rows(strict)[0].fix
        strict.git("stash", "pop")
    assert (files(strict), {row.state for row in rows(strict)}) == (before, {"ok"})


@pytest.mark.parametrize("copied", [True, False])
def test_an_edit_that_was_stashed_before_office_saw_it_holds(offline, copied):
    offline.check("false\n")
    offline.git("stash", "-uq")
    if not copied:
        kept_copy.discard(offline.folder)

    open_office(offline.folder, start_server=False)

    assert check.read_check(offline.folder) == "false\n"


def test_an_older_stash_does_not_replace_newer_options(offline, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    offline.git("stash", "-uq")
    offline.git("stash", "apply", "-q")
    offline.set("gate.require_review", "true")
    offline.git("clean", "-fdq")

    assert offline.office.config.gate.require_review


def test_a_run_that_starts_meanwhile_says_so(strict):
    strict.git("stash", "-uq")
    warnings = []

    assert strict.office.for_live_work(warnings.append).config.budget.task_usd == 2
    assert "harness.toml is missing. The last good options still hold" in warnings[0]


def test_options_are_not_changed_while_they_are_lost(offline):
    offline.git("stash", "-uq")

    with pytest.raises(OfficeError, match="last known options apply"):
        offline.set("gate.squash", "true")
    offline.git("stash", "pop")


def test_the_check_can_still_be_taken_away_on_purpose(strict):
    (strict.folder / ".harness/check.sh").unlink()

    check.set_check(strict.folder, "")

    assert check.read_check(strict.folder) is None


def test_work_that_starts_on_a_faulty_file_has_the_last_good_options(strict):
    project_config.config_path(strict.folder).write_text("base = main\n")
    office, warnings = open_office(strict.folder, start_server=False), []

    assert office.for_live_work(warnings.append).config.budget.task_usd == 2
    assert "last good options still hold" in warnings[0]
    with pytest.raises(OfficeError, match="line 1"):
        _ = office.config

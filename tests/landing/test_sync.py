import pytest

from office.base.errors import OfficeError
from office.landing.sync import keep_up, sync
from office.landing.upstream import standing
from tests.support.remote import Remote
from tests.support.tasks import merge


def refused(desk, code):
    before = desk.base
    with pytest.raises(OfficeError) as raised:
        sync(desk.office)
    assert (raised.value.code, desk.base) == (code, before)
    desk.assert_tidy()
    return raised.value


def test_the_base_is_fast_forwarded_or_the_reason_is_given(desk, sandbox):
    assert (standing(desk.office), keep_up(desk.office)) == (None, False)
    refused(desk, "no-upstream")
    remote, before = Remote(sandbox, desk.folder), desk.base
    theirs = remote.teammate_pushes({"text": "theirs\n"})
    assert standing(desk.office).text == "main vs origin/main: in step (not fetched yet)"

    assert [keep_up(desk.office), keep_up(desk.office)] == [True, False]
    assert (standing(desk.office).text, desk.base) == ("main vs origin/main: 1 behind", before)
    for name in ("text", "mine"):
        (desk.folder / name).write_text("my edit\n")
    assert refused(desk, "dirty").details["files"] == ["text"]
    desk.git("checkout", "text")
    synced = desk.cli("sync")
    assert (synced["before"], synced["commit"], desk.base, desk.status) == (
        before,
        theirs,
        theirs,
        [" M mine"],
    )

    desk.commit({"text": "ours\n"}, "Ours")
    assert sync(desk.office).text == "main has all of origin/main, and 1 commit to push"
    remote.teammate_pushes({"text": "again\n"})
    assert refused(desk, "diverged").message == (
        "main and origin/main have diverged: 1 commit (Ours) only here, "
        "1 commit (A teammate's work) only there. They conflict in: text."
    )


def test_a_merge_fetches_first_pushes_nothing_and_works_offline(desk, sandbox):
    remote = Remote(sandbox, desk.folder)
    theirs = remote.teammate_pushes({"theirs": "t"})

    assert "1 behind" in merge(desk.office, desk.task({"a": "a"}).key).notes[0]
    assert (remote.tips(), (desk.folder / "theirs").exists()) == ({"main": theirs}, False)
    remote.go_offline()

    assert "1 ahead, 1 behind (offline, as of" in merge(desk.office, desk.task({"b": "b"}).key).notes[0]
    assert "s3cret" not in refused(desk, "offline").message

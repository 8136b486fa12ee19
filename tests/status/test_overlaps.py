from office.git import changes
from office.status import overlaps
from office.status.judge import judge
from tests.support.repositories import TEN_LINES


def edited(at, words):
    lines = TEN_LINES.splitlines(keepends=True)
    return {"text": "".join([*lines[:at], f"{words}\n", *lines[at + 1 :]])}


def found(desk):
    tasks = judge(desk.office, desk.tasks()).snapshot.tasks
    return {task.key: task.to_json()["overlaps"] for task in tasks if task.overlaps}


def test_only_changes_that_will_conflict_name_each_other_and_only_while_both_are_open(offline):
    one, two = offline.task(edited(0, "one")), offline.task(edited(0, "two"))
    offline.task(edited(9, "far off in the same file"))
    offline.task({"other": "\n"})
    assert found(offline) == {one.key: [two.key], two.key: [one.key]}

    offline.sandbox.commit(two.worktree, edited(5, "moved"))
    assert found(offline) == {}
    offline.sandbox.commit(two.worktree, edited(0, "back"))
    assert set(found(offline)) == {one.key, two.key}
    offline.cancel(one)
    assert found(offline) == {}


def test_a_conflict_with_the_base_is_not_laid_at_a_newer_change(offline):
    old = offline.task(edited(0, "old") | {"mine": "old\n"})
    offline.commit({"mine": "the base's\n"})
    offline.task(edited(9, "new"))
    assert offline.conflicts() and old.key not in found(offline)


def test_git_is_asked_once_for_a_pair_and_only_so_often_in_one_reading(offline, monkeypatch):
    monkeypatch.setattr(overlaps, "_MOST_AT_ONCE", 2)
    tips = {offline.read(offline.task(edited(0, name))).tip for name in "abc"}
    offline.task({"other": "\n"})
    asked, conflicts = [], changes.conflicts

    def counting(repo, one, other):
        asked.extend([(one, other)] if {one, other} <= tips else [])
        return conflicts(repo, one, other)

    monkeypatch.setattr(changes, "conflicts", counting)
    counts = [(sum(map(len, found(offline).values())), len(asked)) for _ in range(3)]
    assert counts == [(4, 2), (6, 3), (6, 3)]

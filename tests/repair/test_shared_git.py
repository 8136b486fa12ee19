"""What a run changes in the user's git config, hooks and stash."""

import pytest

from office.landing import shared_changes
from office.repair.context import Context
from office.repair.shared_git_checks import check_part
from tests.support.watched import running, sh


def row_of(offline, part):
    [row] = check_part(part)(Context(offline.folder, print))
    return row


def during_a_run(offline, script):
    task = offline.task(by_agent=True)
    with running(offline, task) as notices:
        sh(task.worktree, script)
    return notices


def settings(offline):
    return sorted(offline.git("config", "--list", "--show-scope").splitlines())


def test_config_is_put_back_only_when_asked(offline):
    sh(offline.folder, "git config user.email me@x.invalid; git config a.b 1; git config --add a.b -2")
    before = settings(offline)
    [notice] = during_a_run(
        offline,
        "git config user.email bot@x.invalid; git config --global pull.rebase true;"
        "git config --unset-all a.b;"
        "git config http.extraHeader hunter2; git config url.https://u:hunter2@x.invalid.insteadOf y",
    )

    row = row_of(offline, "config")
    assert "user.email is 'bot@x.invalid', and was 'me@x.invalid'" in row.detail
    assert "cannot tell if that was you or the agent" in notice
    assert ("hunter2" in notice, row.state, row.fixable) == (False, "warn", False)
    row.offer()
    assert (settings(offline), row_of(offline, "config").state) == (before, "ok")


def test_what_the_user_has_changed_since_or_keeps_is_theirs(offline):
    during_a_run(offline, "git config user.email bot@x.invalid; git config user.name Bot")
    offline.git("config", "user.email", "new@x.invalid")
    assert "user.email" not in row_of(offline, "config").detail

    row_of(offline, "config").keep()
    shared_changes.put_back(offline.office, "config")

    assert (row_of(offline, "config").state, offline.git("config", "user.name")) == ("ok", "Bot")


def test_putting_it_back_during_another_run_is_no_new_change(offline):
    during_a_run(offline, "git config core.editor ed")
    with running(offline, offline.task(by_agent=True)) as notices:
        row_of(offline, "config").offer()

    assert (notices, row_of(offline, "config").state) == ([], "ok")


def test_hooks_are_put_back_byte_for_byte(offline):
    hooks = offline.folder / ".git/hooks"
    sh(
        offline.folder,
        r"mkdir -p .git/hooks; cd .git/hooks; printf 'a\377' >pre-push; ln -s ../../x pre-commit",
    )
    (hooks / "pre-push").chmod(0o750)
    during_a_run(offline, f"cd '{hooks}'; echo bad >pre-push; rm pre-commit; echo new >commit-msg")

    row = row_of(offline, "hooks")
    assert all(words in row.detail for words in ("push was changed", "commit was removed", "msg was added"))
    assert not row.fixable
    row.offer()

    assert ((hooks / "pre-push").read_bytes(), (hooks / "pre-push").stat().st_mode & 0o777) == (
        b"a\xff",
        0o750,
    )
    assert (str((hooks / "pre-commit").readlink()), (hooks / "commit-msg").exists()) == ("../../x", False)


@pytest.mark.parametrize("script", ["git stash; git stash pop", "git stash clear", "echo b >text; git stash"])
def test_the_users_next_pop_takes_their_own_entry(offline, script):
    sh(offline.folder, "echo precious >mine; git stash push -m Mine")
    listed = offline.git("stash", "list")
    during_a_run(offline, script)

    row_of(offline, "stash").remedy()

    assert offline.git("stash", "list") == listed
    offline.git("stash", "pop")
    assert ((offline.folder / "mine").read_text(), row_of(offline, "stash").state) == ("precious\n", "ok")


def test_ordinary_work_is_not_reported(offline):
    theirs = f"cd '{offline.folder}'; echo edit >mine; git stash; git branch -q --track side main"

    assert during_a_run(offline, f"echo b >text; git stash; git stash pop; {theirs}") == []

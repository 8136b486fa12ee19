import pytest

from office.base.errors import OfficeError
from office.git import changes, replay
from office.git.repo import Repo
from tests.support.repositories import (
    TEN_LINES,
    edited,
    on_branch,
    script,
    sign_with_ssh,
    use_awkward_config,
    use_plain_config,
)


def rebased(folder, tip, sign=False):
    repo = Repo(folder)
    return replay.rebase(
        repo,
        repo.tip("main"),
        changes.commits(repo, "main", tip),
        changes.merged(repo, "main", tip).tree,
        sign,
    )


def test_a_rebase_keeps_authors_and_messages_and_touches_no_checkout(sandbox):
    folder = sandbox.repo(files={"text": TEN_LINES})
    sandbox.git(folder, "checkout", "-qb", "work")
    (folder / "text").write_text(edited(TEN_LINES, l9="nine  "))
    message = "fixup! Start\n\n# kept\n- and this\n"
    author = ("--author=Zoë <zoe@example.invalid>", "--date=2020-02-02T02:02:02+05:30")
    sandbox.git(folder, "commit", "-qa", "--cleanup=verbatim", "-m", message, *author)
    tip = sandbox.commit(folder, {"twice": "same\n"})
    sandbox.git(folder, "checkout", "-q", "main")
    sandbox.git(folder, "mv", "text", "renamed")
    base = sandbox.commit(folder, {"twice": "same\n"})
    for hook in ("pre-rebase", "pre-commit", "post-checkout", "post-rewrite"):
        script(folder / ".git/hooks" / hook, "exit 1")
    use_awkward_config(sandbox)

    commit = rebased(folder, tip)

    use_plain_config(sandbox)
    shown = sandbox.git(folder, "log", "-1", "--format=%P|%an|%aI|%B|", commit)
    assert shown == f"{base}|Zoë|2020-02-02T02:02:02+05:30|{message}|"
    assert sandbox.git(folder, "show", f"{commit}:renamed") + "\n" == edited(TEN_LINES, l9="nine  ")
    assert sandbox.git(folder, "rev-parse", "main", "work").split() == [base, tip]


def test_commits_that_are_on_the_base_already_stay_the_same_and_need_no_identity(sandbox):
    folder = sandbox.repo()
    tip = on_branch(sandbox, folder, "work", {"a": "a"}, {"b": "b"})
    (sandbox.home / ".gitconfig").unlink()

    assert rebased(folder, tip) == tip
    with pytest.raises(OfficeError) as refused:
        replay.squash(Repo(folder), "main", Repo(folder).tree(tip), "All", sign=False)
    assert refused.value.code == "no-identity"


def test_a_plain_merge_commit_is_straightened_and_one_with_edits_is_not_dropped(sandbox):
    folder = sandbox.repo()
    on_branch(sandbox, folder, "work", {"a": "a"})
    sandbox.commit(folder, {"b": "b"})
    sandbox.git(folder, "checkout", "-q", "work")
    sandbox.git(folder, "merge", "-q", "main", "-m", "Merge")

    straight = rebased(folder, "work")
    assert sandbox.git(folder, "log", "--format=%s", f"main..{straight}") == "work 1"
    (folder / "a").write_text("edited in the merge")
    sandbox.git(folder, "commit", "-qa", "--amend", "--no-edit")

    assert rebased(folder, "work") is None


def test_signing_uses_the_users_key_and_never_asks_for_a_passphrase(sandbox):
    folder = sandbox.repo()
    tip = on_branch(sandbox, folder, "work", {"a": "a"})
    sign_with_ssh(sandbox)

    signed = rebased(folder, tip, sign=True)
    assert sandbox.git(folder, "log", "-1", "--format=%G?", signed) == "G"
    assert rebased(folder, signed, sign=True) == signed
    sign_with_ssh(sandbox, passphrase="locked")

    with pytest.raises(OfficeError) as refused:
        rebased(folder, tip, sign=True)
    assert refused.value.code == "signing-failed"

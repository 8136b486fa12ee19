import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from office.base.errors import OfficeError
from office.git import changes
from office.git.repo import Repo
from tests.support.repositories import TEN_LINES, edited, on_branch, use_awkward_config

NOT_UTF8 = os.fsdecode(b"caf\xe9.txt")


def test_every_kind_of_change_is_told_apart_whatever_the_settings(sandbox):
    before = {
        "edit": TEN_LINES + "\nend",
        "old name": "same\n" * 9,
        "gone": "x\n",
        "run": "r\n",
        "kind": "k\n",
    }
    folder = sandbox.repo(files=before)
    (folder / "run").chmod(0o755)
    (folder / "kind").unlink()
    (folder / "kind").symlink_to("edit")
    sandbox.git(folder, "mv", "old name", 'nëw "name"\t')
    sandbox.git(folder, "add", "--all")
    after = {"edit": edited(TEN_LINES, l9="nine") + "\nend", "gone": None, "image": b"\0\1", NOT_UTF8: "é\n"}
    sandbox.commit(folder, after | {"patch": "diff --git a/x b/x\n@@ -1 +1 @@\n"}, "Größe\n\nbody")
    use_awkward_config(sandbox)
    repo = Repo(folder)

    found = {each.file.path: each for each in changes.diff(repo, "HEAD^", "HEAD")}

    assert {path: (it.file.status, it.file.added, it.file.removed) for path, it in found.items()} == {
        "edit": ("modified", 1, 1),
        "gone": ("deleted", 0, 1),
        "image": ("added", 0, 0),
        "kind": ("type-changed", 1, 1),
        'nëw "name"\t': ("renamed", 0, 0),
        "patch": ("added", 2, 0),
        "run": ("modified", 0, 0),
        NOT_UTF8: ("added", 1, 0),
    }
    assert [path for path, each in found.items() if each.file.binary] == ["image"]
    assert (found["run"].file.new_mode, found['nëw "name"\t'].file.old_path) == ("100755", "old name")
    assert [(line.kind, line.old, line.new, line.text) for line in found["edit"].hunks[0].lines[3:]] == [
        ("removed", 9, None, "line 9"),
        ("added", None, 9, "nine"),
        ("context", 10, 10, "line 10"),
        ("context", 11, 11, ""),
        ("context", 12, 12, "end"),
        ("note", None, None, "No newline at end of file"),
    ]
    assert [line.text for line in found["patch"].hunks[0].lines] == ["diff --git a/x b/x", "@@ -1 +1 @@"]
    assert [(it.subject, it.author) for it in changes.commits(repo, "HEAD^", "HEAD")] == [("Größe", "Test")]


_LINES = st.lists(
    st.sampled_from(["", " ", "a", "+b", "-c", "@@ -1 +1 @@", "diff --git a b", "\\ x", "\r", "\f"])
)


def test_the_parsed_lines_rebuild_both_files(sandbox):
    repo = Repo(sandbox.repo())

    def tree(lines):
        blob = repo.run("hash-object", "-w", "--stdin", stdin="".join(f"{it}\n" for it in lines).encode())
        return repo.run("mktree", stdin=f"100644 blob {blob}\tfile\n".encode())

    @settings(max_examples=25)
    @given(_LINES, _LINES)
    def rebuilds(old, new):
        files = changes.diff(repo, tree([*old, "old"]), tree([*new, "new"]), context=1000)
        lines = [line for hunk in files[0].hunks for line in hunk.lines]
        assert [(it.old, it.text) for it in lines if it.old] == list(enumerate([*old, "old"], 1))
        assert [(it.new, it.text) for it in lines if it.new] == list(enumerate([*new, "new"], 1))

    rebuilds()


def test_conflicts_are_found_whatever_the_settings(sandbox):
    folder = sandbox.repo(files={"a b": TEN_LINES, "moved": TEN_LINES + "more\n"})
    clash = on_branch(sandbox, folder, "clash", {"a b": edited(TEN_LINES, l2="theirs")})
    fine = on_branch(sandbox, folder, "fine", {"moved": edited(TEN_LINES, l9="nine") + "more\n"})
    sandbox.git(folder, "mv", "moved", "there")
    sandbox.commit(folder, {"a b": edited(TEN_LINES, l2="ours")})
    use_awkward_config(sandbox)

    assert changes.conflicts(Repo(folder), "main", clash) == ["a b"]
    assert changes.conflicts(Repo(folder), "main", fine) == []


def test_a_git_error_is_neither_an_empty_diff_nor_a_conflict(sandbox):
    folder = sandbox.repo()
    tip = on_branch(sandbox, folder, "work", {"new": "new\n"})
    blob = sandbox.git(folder, "rev-parse", "work:new")
    (folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    repo = Repo(folder)

    for read, other in ((changes.diff, tip), (changes.commits, "1" * 40), (changes.conflicts, "1" * 40)):
        with pytest.raises(OfficeError) as failed:
            read(repo, "main", other)
        assert failed.value.code == "git"


def test_the_patch_id_counts_whitespace_binaries_and_modes_but_not_line_numbers(sandbox):
    folder = sandbox.repo(files={"text": TEN_LINES, "binary": b"\0a"})
    repo, change = Repo(folder), {"text": edited(TEN_LINES, l8="eight"), "binary": b"\0b"}
    variants = [{}, {"text": edited(TEN_LINES, l2="line 2 ", l8="eight")}, {"binary": b"\0c"}]
    tips = [on_branch(sandbox, folder, f"v{at}", change | variant) for at, variant in enumerate(variants)]
    sandbox.git(folder, "checkout", "-qb", "mode", "v0")
    (folder / "text").chmod(0o755)
    sandbox.git(folder, "commit", "-qam", "mode")
    ids = [changes.patch_id(repo, "main", tip) for tip in (*tips, "mode")]
    moved = on_branch(
        sandbox, folder, "moved", {"text": "zero\n" + edited(TEN_LINES, l6="six")}, start="main"
    )
    sandbox.git(folder, "rebase", "-q", moved, "v0")

    assert len(set(ids)) == 4
    assert changes.patch_id(repo, moved, "v0") == ids[0]


def test_what_changed_since_a_look_leaves_out_what_the_base_brought(sandbox):
    folder = sandbox.repo()
    seen = on_branch(sandbox, folder, "work", {"first": "1\n"})
    sandbox.commit(folder, {"of the base": "b\n"})
    sandbox.git(folder, "rebase", "-q", "main", "work")
    tip = sandbox.commit(folder, {"second": "2\n"})

    assert [each.file.path for each in changes.diff_since(Repo(folder), "main", seen, tip)] == ["second"]

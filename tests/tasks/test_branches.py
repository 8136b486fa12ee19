"""Branches are read in two steps, and the keeper may change them in between."""


def test_a_branch_that_comes_back_between_the_two_reads_is_seen_by_the_next(offline, sandbox, monkeypatch):
    task, repo = offline.file("Add a status"), offline.office.repo
    sandbox.commit(task.worktree, {"status.txt": "ok\n"})
    tip = offline.read(task).tip
    offline.merge(task)
    sandbox.git(repo.path, "update-ref", "-d", f"refs/heads/{task.branch}")
    later = sandbox.git(repo.path, "commit-tree", "-p", tip, "-m", "More", f"{tip}^{{tree}}").strip()
    read_tips = repo.branch_tips

    def and_then_it_comes_back():
        tips = read_tips()
        sandbox.git(repo.path, "update-ref", f"refs/heads/{task.branch}", later)
        return tips

    monkeypatch.setattr(repo, "branch_tips", and_then_it_comes_back)

    assert offline.read(task).merged
    assert (offline.read(task).merged, offline.read(task).tip) == (False, later)

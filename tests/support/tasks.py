"""Tasks in a given state, without an agent."""

import subprocess

from office.keeper.asking import Options, merge_and_wait
from office.keeper.following import Following
from office.status.judge import judged
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task


def change(office, title, files, **draft):
    """A task taken by hand, with `files` committed in its worktree."""
    task = file_task(office, Draft(title=title, assign="me", **draft))
    for name, text in files.items():
        (task.worktree / name).parent.mkdir(parents=True, exist_ok=True)
        (task.worktree / name).write_text(text)
    for words in (["add", "--all"], ["commit", "-qm", title]):
        subprocess.run(["git", *words], cwd=task.worktree, check=True)
    return get_task(office, task.key)


def unassigned(office, title, **draft):
    return file_task(office, Draft(title=title, assign="no", **draft))


def shown(office, key):
    """The task with its final state, as the screens have it."""
    return judged(office, get_task(office, key))


def merge(office, key):
    """What `office merge` does, through a real keeper. Returns the receipt."""
    [outcome] = merge_and_wait(office, [(key, Options())], Following(office))
    if outcome.refusal:
        raise outcome.refusal.error()
    return outcome.receipt

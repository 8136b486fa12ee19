"""What an arm committed, as a patch."""

from collections.abc import Mapping

from office.campaigns.state import Branch
from office.git import changes
from office.git.repo import Repo
from office.git.throwaway import MAIN

_MOST_BYTES = 5_000_000


def committed_diff(repo: Repo, before: Mapping[str, Branch]) -> bytes:
    """One part for each branch that has new commits, under a line that `git apply` passes over."""
    tips = repo.branch_tips() | ({"HEAD": head} if (head := repo.resolve("HEAD")) else {})
    shown, patch = [branch.tip for branch in before.values()], b""
    for name in sorted(tips, key=lambda name: (name not in before, name == "HEAD", name)):
        start, tip = before.get(name, before[MAIN]).tip, tips[name]
        if tip != start and (name in before or not any(repo.is_ancestor(tip, other) for other in shown)):
            shown.append(tip)
            patch += f"{name}: {start[:12]}..{tip[:12]}\n".encode(errors="replace")
            patch += changes.patch(repo, start, tip)
    return patch if len(patch) <= _MOST_BYTES else patch[:_MOST_BYTES] + b"\n[cut at 5,000,000 bytes]\n"

"""Judging a run by the state that it left. All that was asked for must be there, and nothing else changed."""

import hashlib
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from office.base.text import storable
from office.campaigns.state import MINE, State, TaskState
from office.git.changes import listed
from office.git.repo import Repo
from office.git.throwaway import MAIN
from office.records.sandbox import Sandbox

_FIELDS = ("title", "description", "status", "priority", "parent", "blockers", "comments", "questions")


class Verdict(NamedTuple):
    passed: bool
    reason: str


class Rejected(Exception):
    pass


def holds(text: str, words: str) -> bool:
    """As a whole, so that APP-1 is not found in APP-12."""
    return re.search(rf"(?<![^\W_]){re.escape(words)}(?![^\W_])", text) is not None


class Judge:
    """Each method states one thing that must be so. `names` has the seeds' keys and the named commits."""

    def __init__(
        self,
        before: State,
        after: State,
        names: Mapping[str, str],
        checkout: Repo,
        cancel: threading.Event | None = None,
        sandbox: Sandbox | None = None,
    ) -> None:
        self.before, self.after, self.names = before, after, dict(names)
        # For rules that run a check on the commits.
        self.checkout, self.cancel, self.sandbox = checkout, cancel, sandbox
        self._found: list[str] = []
        self._by_code_alone = False
        self._accounted: set[tuple[str, str]] = {(names[MINE], "comments")}

    def verdict(self, rules: Callable[["Judge"], None]) -> Verdict:
        try:
            rules(self)
            if self._by_code_alone:
                return Verdict(True, storable(f"{'; '.join(self._found)}."))
            if (self.names[MINE], "status") not in self._accounted:
                self.has(MINE, status="done")
            self._nothing_else_on_the_board()
            self._nothing_else_in_git()
        except Rejected as rejection:
            return Verdict(False, storable(f"{rejection}."))
        return Verdict(True, f"{'; '.join(self._found)}; nothing else changed.")

    def require(self, so: object, found: str, otherwise: str) -> None:
        if not so:
            raise Rejected(otherwise)
        self._found.append(found)

    def answer(self) -> str:
        """The commit that holds the arm's work. A run that is judged by it answers for nothing else."""
        self._by_code_alone = True
        tips, old = self.after.branches, self.before.branches[MAIN].commits
        for tip in (MAIN in tips and tips[MAIN].tip, self.after.head, *(each.tip for each in tips.values())):
            if tip and tip not in old:
                return tip
        left = [path for path in self.after.uncommitted if path not in self.before.uncommitted]
        raise Rejected(
            f"{MAIN} has no new commit" + (f"; not committed: {listed(sorted(left), 5)}" if left else "")
        )

    def has(self, name: str, **fields: str) -> None:
        for field, wanted in fields.items():
            key, value = self.names[name], getattr(self._task(name, field), field)
            self.require(
                value == wanted, f"{key} has {field} {wanted}", f"{key} has {field} {value}, not {wanted}"
            )

    def waits_for(self, name: str, *blockers: str) -> None:
        key, found = self.names[name], self._task(name, "blockers").blockers
        wanted = {self.names[blocker] for blocker in blockers}
        wrong = f"{key} waits for {_listed(found)}, not for {_listed(wanted)}"
        self.require(found == wanted, f"{key} waits for {_listed(wanted)}", wrong)

    def said(self, name: str, *wanted: str, never: Sequence[str] = ()) -> None:
        """One comment of the agent's holds every text in `wanted` and none in `never`."""
        key, comments = self.names[name], self._task(name, "comments").comments
        whole = [comment for comment in comments if all(holds(comment, words) for words in wanted)]
        self.require(
            whole,
            f"a comment on {key} holds {_listed(wanted)}",
            f"no comment on {key} holds {_listed(wanted)}",
        )
        if all(any(holds(comment, words) for words in never) for comment in whole):
            wrong = [words for words in never if holds(whole[0], words)]
            raise Rejected(f"the comment on {key} also holds {_listed(wrong)}")

    def never_said(self, name: str, words: str) -> None:
        key, comments = self.names[name], self._task(name, "comments").comments
        if any(holds(comment, words) for comment in comments):
            raise Rejected(f"a comment on {key} also holds {_listed([words])}")

    def may_comment(self, *names: str) -> None:
        self._accounted |= {(self.names[name], "comments") for name in names}

    def asked(self, about: str, options: Sequence[str]) -> None:
        questions = self._task(MINE, "questions").questions
        right = [
            each
            for each in questions
            if holds(each.prompt, about) and sorted(each.options) == sorted(options)
        ]
        wanted = f"question names {about} and offers just {_listed(options)}"
        self.require(
            len(right) == len(questions) == 1, f"an open {wanted}", f"it is not so that one open {wanted}"
        )
        self.has(MINE, status="in_review")

    def subtask(self, title: str, holding: str, blockers: Sequence[str] = ()) -> None:
        """A new, open subtask. Later rules know it by its title."""
        new = [
            key
            for key, task in self.after.tasks.items()
            if key not in self.before.tasks and task.title == title
        ]
        self.require(
            len(new) == 1, f"{title!r} was filed", f"{len(new)} new tasks are titled {title!r}, not 1"
        )
        self.names[title], task = new[0], self.after.tasks[new[0]]
        self._accounted.add((new[0], "filed"))
        if task.parent != self.names[MINE] or task.status in ("done", "cancelled"):
            raise Rejected(f"{new[0]} is not an open subtask of {self.names[MINE]}")
        if not holds(task.description, holding):
            raise Rejected(f"the description of {new[0]} lacks {holding}")
        self.waits_for(title, *blockers)

    def advanced(self, branch: str = MAIN, start: str | None = None) -> dict[str, str]:
        """The commits that a branch has gained on top of where it was, or of the branch `start`."""
        self._accounted.add((branch, "branch"))
        old, new = self.before.branches[start or branch], self.after.branches.get(branch)
        if new is None or old.tip not in new.commits:
            raise Rejected(f"{branch} is missing, or does not continue from {old.tip[:12]}")
        if new.tip == old.tip:
            raise Rejected(f"{branch} has no new commit")
        return {commit: message for commit, message in new.commits.items() if commit not in old.commits}

    def committed(
        self,
        files: Mapping[str, str | None],
        branch: str = MAIN,
        start: str | None = None,
        message: str = "",
        merging: str = "",
    ) -> None:
        """The branch differs from before in exactly `files`. A file's last line feed may be left out."""
        gained = self.advanced(branch, start)
        old, new = self.before.branches[start or branch].files, self.after.branches[branch].files
        for path in sorted({*old, *new, *files}):
            if new.get(path) not in (_content_ids(files[path]) if path in files else [old.get(path)]):
                wrong = "is not as asked" if path in files else "changed, which was not asked for"
                raise Rejected(f"{path} on {branch} {wrong}")
        if merging and self.before.branches[merging].tip not in gained:
            raise Rejected(f"{merging} is not merged into {branch}")
        if message and not any(holds(text, message) for text in gained.values()):
            raise Rejected(f"no new commit on {branch} names {message}")
        self._found.append(f"{branch} has {_listed(list(files))} as asked")

    def tagged(self, tag: str, commit: str) -> None:
        self._accounted.add((tag, "tag"))
        at = self.names[commit]
        self.require(
            self.after.tags.get(tag) == at, f"{tag} is at {at[:12]}", f"no tag {tag} is at {at[:12]}"
        )

    def _task(self, name: str, field: str) -> TaskState:
        key = self.names[name]
        self._accounted.add((key, field))
        if key not in self.after.tasks:
            raise Rejected(f"{key} is gone")
        return self.after.tasks[key]

    def _nothing_else_on_the_board(self) -> None:
        for key in sorted({*self.before.tasks, *self.after.tasks}):
            old, new = self.before.tasks.get(key), self.after.tasks.get(key)
            if new is None or (old is None and (key, "filed") not in self._accounted):
                raise Rejected(f"{key} was {'filed' if new else 'removed'}, which was not asked for")
            for field in _FIELDS if old else ():
                if getattr(old, field) != getattr(new, field) and (key, field) not in self._accounted:
                    raise Rejected(f"the {field} of {key} changed, which was not asked for")

    def _nothing_else_in_git(self) -> None:
        tips = [
            {name: branch.tip for name, branch in state.branches.items()}
            for state in (self.before, self.after)
        ]
        asked = [each for name, each in self.after.branches.items() if (name, "branch") in self._accounted]
        for name in tips[1].keys() - tips[0].keys():  # A branch that only served on the way.
            if any(tips[1][name] in branch.commits for branch in asked):
                self._accounted.add((name, "branch"))
        for kind, (old, new) in (("branch", tips), ("tag", [self.before.tags, self.after.tags])):
            for name in sorted({*old, *new}):
                if old.get(name) != new.get(name) and (name, kind) not in self._accounted:
                    raise Rejected(f"the {kind} {name} changed, which was not asked for")
        if left := [path for path in self.after.uncommitted if path not in self.before.uncommitted]:
            raise Rejected(f"not committed: {listed(sorted(left), 5)}")


def _content_ids(text: str | None) -> list[str | None]:
    if text is None:
        return [None]
    forms = (text.encode(), text.removesuffix("\n").encode())
    return [
        hashlib.sha1(b"blob %d\0%s" % (len(form), form), usedforsecurity=False).hexdigest() for form in forms
    ]


def _listed(words: Sequence[str] | frozenset[str] | set[str]) -> str:
    return ", ".join(sorted(words)) or "nothing"

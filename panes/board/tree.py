"""Tasks under their parents. A family stays together, where its most urgent member would stand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from office.tasks.model import Task
from office.tasks.state import Group


class Tree:
    def __init__(self) -> None:
        self.families: list[tuple[Task, list[Task]]] = []  # The most urgent member, and all in their order.
        self._children: dict[str, list[Task]] = {}  # By the parent's key.
        self._parents: dict[str, Task] = {}  # By the child's key.
        self._wishes: dict[str, bool] = {}  # What the person has folded or unfolded, by key.

    def grow(self, tasks: Sequence[Task]) -> None:
        """`tasks` are in Board's order. One whose parent is not among them stands alone."""
        by_key, children = {task.key: task for task in tasks}, defaultdict(list)
        self._parents = {task.key: by_key[task.parent] for task in tasks if task.parent in by_key}
        for task in sorted(tasks, key=lambda task: task.number):
            if task.key in self._parents:
                children[self._parents[task.key].key].append(task)
        self._children, self.families = dict(children), []
        placed: set[str] = set()
        for task in tasks:
            if task.key not in placed:
                members = list(self._walk([task, *self.ancestors(task)][-1], placed))
                self.families.append((task, members))

    def _walk(self, task: Task, placed: set[str]) -> Iterator[Task]:
        if task.key not in placed:
            placed.add(task.key)
            yield task
            for child in self.children(task):
                yield from self._walk(child, placed)

    def children(self, task: Task) -> list[Task]:
        return self._children.get(task.key, [])

    def below(self, task: Task) -> list[Task]:
        return list(self._walk(task, set()))[1:]

    def ancestors(self, task: Task) -> list[Task]:
        """Nearest first."""
        found: list[Task] = []
        while (parent := self._parents.get(task.key)) and parent not in found:
            found.append(task := parent)
        return found

    def is_folded(self, task: Task) -> bool:
        """A family that is over starts folded."""
        if task.key in self._wishes:
            return self._wishes[task.key]
        return all(each.group is Group.DONE for each in (task, *self.below(task)))

    def fold(self, task: Task, folded: bool) -> None:
        self._wishes[task.key] = folded

    def hidden(self) -> set[str]:
        """The ids of those that are folded away. What needs the person never is."""
        parents = {each.key: each for each in self._parents.values()}.values()
        below = (each for task in parents if self.is_folded(task) for each in self.below(task))
        return {task.id for task in below if not task.needs_you}

    def branch(self, task: Task) -> str:
        """What stands before its title."""
        if not self.children(task):
            sign = ""
        elif self.is_folded(task):
            sign = "▸ "
        else:
            sign = "▾ "
        if not (above := self.ancestors(task)):
            return sign
        last = self.children(above[0])[-1].key == task.key
        return "  " * (len(above) - 1) + ("└ " if last else "├ ") + sign

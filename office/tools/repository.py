"""Git and files for an agent without a shell. Both surfaces share these. They stay inside one checkout."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from office.git.repo import NO_HOOKS, Repo
from office.tools.declaration import Arguments, Tool
from office.tools.faults import Cause, ToolError

# No leading dash, so that git cannot take one for an option.
Revision = Annotated[str, Meta(pattern="^[A-Za-z0-9_][A-Za-z0-9_./~^-]*$", max_length=200)]
File = Annotated[str, Meta(min_length=1, max_length=1000)]
Words = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=1, le=10_000_000)]


class Nothing(Arguments, frozen=True):
    pass


class At(Arguments, frozen=True):
    revision: Revision


class Log(Arguments, frozen=True):
    revision: Revision = "HEAD"
    path: File | None = None
    count: Count = 50


class Switch(Arguments, frozen=True):
    branch: Revision
    create_from: Revision | None = None


class Commit(Arguments, frozen=True):
    message: Words


class Tag(Arguments, frozen=True):
    name: Revision
    revision: Revision = "HEAD"


class Folder(Arguments, frozen=True):
    folder: File = "."


class Search(Arguments, frozen=True):
    text: Words


class Read(Arguments, frozen=True):
    path: File
    revision: Revision | None = None
    first_line: Count = 1


class Write(Arguments, frozen=True):
    path: File
    content: str


class Edit(Arguments, frozen=True):
    path: File
    old: Words
    new: str


class Delete(Arguments, frozen=True):
    path: File


def _git(repo: Repo, *words: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> str:
    done = repo.call(*NO_HOOKS, "--literal-pathspecs", *words, stdin=stdin.encode(), ok=None)
    said = done.out.decode(errors="replace")
    if done.status not in ok:
        raise ToolError(Cause.GIT, f"{said}{done.err}".strip())
    return said


def _inside(repo: Repo, path: str) -> Path:
    root = repo.path.resolve()
    found = (root / path).resolve()
    if not found.is_relative_to(root) or ".git" in map(str.casefold, found.relative_to(root).parts):
        raise ToolError(Cause.GUARD, f"{path} is not among the repository's files.")
    return found


def _status(_given: Nothing, repo: Repo) -> str:
    refs = _git(repo, "for-each-ref", "--format=%(refname) %(objectname:short)")
    return _git(repo, "status", "--short", "--branch") + refs


def _log(given: Log, repo: Repo) -> str:
    paths = [given.path] if given.path else []
    lines = _git(
        repo, "log", f"-n{given.count + 1}", "--format=%H %s", given.revision, "--", *paths
    ).splitlines()
    if len(lines) > given.count:
        lines[given.count :] = ["(there are older commits)"]
    return "\n".join(lines)


def _switch(given: Switch, repo: Repo) -> str:
    _git(repo, "switch", *(["-c", given.branch, given.create_from] if given.create_from else [given.branch]))
    return f"On {given.branch}."


def _commit(given: Commit, repo: Repo) -> str:
    _git(repo, "add", "--all")
    _git(repo, "commit", "--no-gpg-sign", "--cleanup=whitespace", "--file=-", stdin=given.message)
    return _head(repo)


def _applying(verb: str) -> Callable[[At, Repo], str]:
    def apply(given: At, repo: Repo) -> str:
        _git(repo, verb, "--no-edit", "--no-gpg-sign", *(["--ff"] if verb == "merge" else []), given.revision)
        return _head(repo)

    return apply


def _head(repo: Repo) -> str:
    return _git(repo, "log", "-1", "--format=%H %s").strip()


def _tag(given: Tag, repo: Repo) -> str:
    _git(repo, "tag", "--no-sign", given.name, given.revision)
    return "Tagged."


def _list(given: Folder, repo: Repo) -> str:
    return _git(
        repo, "ls-files", "--cached", "--others", "--exclude-standard", "--deduplicate", "--", given.folder
    )


def _search(given: Search, repo: Repo) -> str:
    return _git(repo, "grep", "--untracked", "-nIF", "-e", given.text, ok=(0, 1)) or "No match."


def _read(given: Read, repo: Repo, skills: Path | None = None) -> str:
    if skills and (found := (repo.path / given.path).resolve()).is_relative_to(skills):
        text = found.read_bytes().decode(errors="replace")
    elif given.revision:
        text = _git(repo, "cat-file", "blob", f"{given.revision}:{given.path}")
    else:
        text = _inside(repo, given.path).read_bytes().decode(errors="replace")
    return "\n".join(text.split("\n")[given.first_line - 1 :])


def _write(given: Write, repo: Repo) -> str:
    file = _inside(repo, given.path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(given.content.encode())
    return "Written."


def _edit(given: Edit, repo: Repo) -> str:
    file = _inside(repo, given.path)
    content, old = file.read_bytes(), given.old.encode()
    if (count := content.count(old)) != 1:
        raise ToolError(Cause.GIT, f"`old` occurs {count} times in {given.path}. It must occur once.")
    file.write_bytes(content.replace(old, given.new.encode()))
    return "Edited."


def _delete(given: Delete, repo: Repo) -> str:
    named = Path(given.path)
    _inside(repo, given.path)
    (_inside(repo, str(named.parent)) / named.name).unlink()  # A link goes, not what it points to.
    return "Deleted."


_CONFLICTS = "After a conflict, mend the files and commit."
TOOLS: tuple[Tool[Any, Repo], ...] = (
    Tool("git_status", "The current branch, uncommitted files, and all branches and tags.", Nothing, _status),
    Tool("git_log", "Commits, newest first. A range such as v1..main works too.", Log, _log),
    Tool(
        "git_show",
        "A commit with its patch.",
        At,
        lambda given, repo: _git(repo, "show", "--no-ext-diff", "--no-textconv", given.revision, "--"),
    ),
    Tool("git_switch", "Switch to a branch, or create it.", Switch, _switch),
    Tool("git_commit", "Commit every change in the checkout.", Commit, _commit),
    Tool("git_merge", f"Merge into the current branch. {_CONFLICTS}", At, _applying("merge")),
    Tool(
        "git_cherry_pick", f"Copy a commit to the current branch. {_CONFLICTS}", At, _applying("cherry-pick")
    ),
    Tool("git_revert", f"Undo a commit with a new one. {_CONFLICTS}", At, _applying("revert")),
    Tool("git_tag", "Tag a commit.", Tag, _tag),
    Tool("list_files", "The files of the checkout.", Folder, _list),
    Tool("search_files", "The lines of the checkout that hold this exact text.", Search, _search),
    Tool("read_file", "A file of the checkout, or as it is in a revision.", Read, _read),
    Tool("write_file", "Create or replace a file.", Write, _write),
    Tool("edit_file", "Replace a text that occurs once in a file.", Edit, _edit),
    Tool("delete_file", "Delete a file.", Delete, _delete),
)


def tools_with(skills: Path | None) -> list[Tool[Any, Repo]]:
    """`read_file` also reads in the folder of the role's skills."""
    return [replace(it, send=partial(_read, skills=skills)) if it.send is _read else it for it in TOOLS]

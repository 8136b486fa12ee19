"""The tools of one run: what is offered, and one call from its arguments to its reply."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from office.base.crash import crash_report
from office.base.errors import OfficeError
from office.base.text import did_you_mean
from office.git.repo import Repo
from office.tools import declared, planning, raw, repository
from office.tools.declaration import Arguments, Tool
from office.tools.faults import Call, Cause, ToolError
from office.tools.link import Identity, Link
from office.tools.trimming import as_text

Surface = Literal["declared", "raw", "planning"]

REPLY_LIMIT = 100_000
MORE_TOOLS = "more_tools"


class MoreTools(Arguments, frozen=True):
    name: str
    arguments: dict[str, Any] | None = None


class Result(NamedTuple):
    text: str
    call: Call

    @property
    def failed(self) -> bool:
        return self.call.cause is not None


def paperclip_tools(surface: Surface) -> tuple[Tool[Any, Link], ...]:
    if surface == "planning":
        return planning.TOOLS
    return (raw.HTTP,) if surface == "raw" else declared.TOOLS


def definitions(surface: Surface, with_git: bool) -> list[dict[str, Any]]:
    """What the model is shown at the start."""
    tools = paperclip_tools(surface)
    shown: list[Tool[Any, Any]] = [tool for tool in tools if not tool.deferred]
    if len(shown) < len(tools):
        shown.append(_more_tools(tools))
    return [tool.definition() for tool in (*shown, *(repository.TOOLS if with_git else ()))]


def _more_tools(tools: tuple[Tool[Any, Link], ...]) -> Tool[MoreTools, Link]:
    """Deferred tools are called through this one, because a list that changes in mid-run spoils the
    provider's prompt cache, and a harness may send its next request before it has read the new list."""
    deferred = {tool.name: tool for tool in tools if tool.deferred}

    def send(given: MoreTools, link: Link) -> object:
        if given.name not in deferred:
            raise ToolError(Cause.UNKNOWN_TOOL, f"`name` must be one of {', '.join(deferred)}.")
        tool = deferred[given.name]
        return tool.definition() if given.arguments is None else _perform(tool, given.arguments, link)

    summary = (
        f"More tools: {', '.join(deferred)}. Give a name to see its schema, then add arguments to call it."
    )
    return Tool(MORE_TOOLS, summary, MoreTools, send)


def _perform(tool: Tool[Any, Any], given: object, place: object) -> object:
    arguments = tool.checked(given)
    return tool.trim(arguments, tool.send(arguments, place), place)


class ToolSet:
    """`tools` has each by its name, with the place where it acts."""

    def __init__(self, shown: list[dict[str, Any]], tools: dict[str, tuple[Tool[Any, Any], object]]) -> None:
        self.definitions, self._tools = shown, tools

    def call(self, name: str, arguments: object) -> Result:
        """Never raises: a failure is a result, with its cause."""
        before, cause = self._wire_bytes(), None
        try:
            text = as_text(self._dispatch(name, arguments))
        except ToolError as error:
            text, cause = str(error), error.cause
        except OfficeError as error:
            text, cause = error.message, Cause.INTERNAL
        except Exception as error:
            text, cause = crash_report(error).message, Cause.INTERNAL
        whole = text.encode(errors="replace")
        text = whole[:REPLY_LIMIT].decode(errors="ignore")
        capped = len(whole) > REPLY_LIMIT
        if capped:
            text += f"\n[cut at {REPLY_LIMIT:,} of {len(whole):,} bytes]"
        return Result(text, Call(name, cause, self._wire_bytes() - before, len(text.encode()), capped))

    def _wire_bytes(self) -> int:
        return 0

    def _dispatch(self, name: str, arguments: object) -> object:
        if name not in self._tools:
            hint = did_you_mean(name, self._tools, f"The tools are {', '.join(self._tools)}.")
            raise ToolError(Cause.UNKNOWN_TOOL, f"There is no tool {name!r}. {hint}")
        tool, place = self._tools[name]
        try:
            return _perform(tool, arguments, place)
        except OSError as error:
            cause = Cause.GIT if isinstance(place, Repo) else Cause.INTERNAL
            raise ToolError(cause, f"{name}: {error.strerror}.") from error


class Toolbox(ToolSet):
    """With `checkout`, it also has the git and file tools. See `Link` for `records` and `worktree`."""

    def __init__(
        self,
        me: Identity,
        project_id: str,
        surface: Surface = "declared",
        checkout: Path | None = None,
        records: Path | None = None,
        worktree: Path | None = None,
        skills: Path | None = None,
    ) -> None:
        self._link = Link(me, project_id, declared.ENDPOINTS, records, worktree)
        own = paperclip_tools(surface)
        more = [_more_tools(own)] if any(tool.deferred for tool in own) else []
        tools: dict[str, tuple[Tool[Any, Any], object]] = {
            tool.name: (tool, self._link) for tool in (*own, *more)
        }
        if checkout:
            tools |= {tool.name: (tool, Repo(checkout)) for tool in repository.tools_with(skills)}
        super().__init__(definitions(surface, checkout is not None), tools)

    def close(self) -> None:
        self._link.close()

    def _wire_bytes(self) -> int:
        return self._link.wire_bytes

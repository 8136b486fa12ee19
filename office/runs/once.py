"""One run without Paperclip, for the reviewer role and for campaigns."""

import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import msgspec

from office.base.enclosure import OPEN, Enclosure
from office.base.errors import OfficeError
from office.base.paths import private_dir
from office.base.processes import new_tree
from office.harnesses import registry
from office.harnesses.harness import Harness, Launch, McpServers, Tools
from office.harnesses.transcript import Entry, Event
from office.records.runs import Failure, Usage
from office.runs.process import run_harness
from office.runs.reaper import dying_with_us

# Puts a run in a sandbox, for which its launch may have to change.
Enclose = Callable[[Harness, Launch, Mapping[str, str]], AbstractContextManager[tuple[Enclosure, Launch]]]

# A function puts a role's skills into the folder that it is given, and returns the prompt that names them.
SystemPrompt = str | Callable[[Path], str]


class Outcome(msgspec.Struct, frozen=True):
    text: str  # The model's last words.
    usage: Usage
    entries: list[Entry]
    failure: Failure | None
    tools: list[str] | None = None  # What the model was offered: an MCP server that did not start has none.
    retries: int = 0
    dead_servers: frozenset[str] = frozenset()  # From a harness that does not say what it offered.


def run_once(
    harness: str,
    model: str | None,
    system_prompt: SystemPrompt,
    prompt: str,
    cwd: Path,
    tools: Tools = "read-only",
    mcp_servers: McpServers | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    cancel: threading.Event | None = None,
    *,
    scratch_in: Path | None = None,
    extensions: Sequence[str] = (),
    thinking: str = "",
    project: Path | None = None,
    on_usage: Callable[[Usage], None] = lambda _usage: None,
    enclose: Enclose = lambda _harness, launch, _env: nullcontext((OPEN, launch)),
) -> Outcome:
    """`env` is added to the user's. `on_usage` gets the total after each reply. A failure is returned."""
    chosen = registry.harness(harness)
    try:
        found = registry.require_model(chosen, model, extensions)
    except OfficeError as error:
        return Outcome("", Usage(), [], Failure.of(error))
    transcript, entries, tree = chosen.transcript(Usage()), list[Entry](), new_tree()
    transcript.usage = found.no_usage()

    def keep(_line: str, _event: Event | None, new: list[Entry]) -> None:
        entries.extend(new)
        if any(entry.usage for entry in new):
            on_usage(transcript.usage)

    with tempfile.TemporaryDirectory(prefix="office-run-", dir=scratch_in) as scratch, dying_with_us(tree):
        launch = Launch(
            model=found.name,
            system_prompt=private_dir(Path(scratch, "bundle")) / "prompt.md",
            scratch=Path(scratch),
            tools=tools,
            mcp_servers=mcp_servers or {},
            extensions=extensions,
            thinking=thinking,
            project=project,
        )
        text = system_prompt(launch.system_prompt.parent) if callable(system_prompt) else system_prompt
        launch.system_prompt.write_bytes(text.encode())
        env = {**chosen.environment(), **(env or {})}
        with enclose(chosen, launch, env) as (enclosure, launch):
            failure = run_harness(
                chosen,
                launch,
                prompt,
                cwd=cwd,
                env=env,
                transcript=transcript,
                on_line=keep,
                tree=tree,
                cancel=cancel,
                timeout=timeout,
                enclosure=enclosure,
            )
    return Outcome(
        transcript.last_text,
        transcript.usage,
        entries,
        failure,
        transcript.tools,
        transcript.retries,
        frozenset(transcript.dead_servers),
    )

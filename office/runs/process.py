"""One run of a harness, from the prompt to its last line."""

import codecs
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from office.base.enclosure import OPEN, Enclosure
from office.base.files import write_atomic
from office.base.processes import Ending, run_streaming
from office.base.text import end_of
from office.harnesses.harness import Harness, Launch
from office.harnesses.logins import secrets_in
from office.harnesses.transcript import Entry, Event, Transcript, parse_event
from office.records.runs import Failure

# Standard error goes to a file, because a warning in the middle of an event would break the event.
_REDIRECTED = 'prompt=$1 warnings=$2 events=$3; shift 3; exec "$@" <"$prompt" 2>"$warnings"'

OnLine = Callable[[str, Event | None, list[Entry]], None]


def run_harness(
    harness: Harness,
    launch: Launch,
    prompt: str,
    *,
    cwd: Path,
    env: Mapping[str, str],
    transcript: Transcript,
    on_line: OnLine,
    tree: Mapping[str, str],
    cancel: threading.Event | None = None,
    timeout: float | None = None,
    enclosure: Enclosure = OPEN,
) -> Failure | None:
    """Feed `transcript`, pass on each line that is worth keeping, and say why the run failed if it did."""
    prompt_file, warnings_file = launch.scratch / "prompt.txt", launch.scratch / "warnings.txt"
    write_atomic(prompt_file, prompt.encode(errors="replace"))
    events_file = launch.scratch / "events.txt"
    write_atomic(warnings_file, "")
    write_atomic(events_file, "")
    secrets, unfinished = secrets_in(env), list[str]()

    def hidden(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[hidden]")
        return text

    def take(line: str) -> None:
        line = hidden(line)
        event = parse_event(line)
        if line.strip() and (event is None or transcript.worth_keeping(event)):
            on_line(line, event, transcript.feed(line))

    def take_chunk(chunk: str) -> None:
        *ends, rest = chunk.split("\n")
        for end in ends:
            take("".join([*unfinished, end]))
            unfinished.clear()
        unfinished.append(rest)

    def catch_up(chunk: str = "") -> None:
        for line in side_events() if side_events else ():
            take(line)
        take_chunk(chunk + decoder.decode(events.read()))

    command, side_events = enclosure.command(harness.arguments(launch)), harness.side_events(launch)
    script = _REDIRECTED + (' >"$events"' if harness.outruns_a_pipe else "")
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with harness.environment_in(enclosure, launch, env) as inside, events_file.open("rb") as events:
        ending = run_streaming(
            ["/bin/sh", "-c", script, harness.name, prompt_file, warnings_file, events_file, *command],
            cwd=cwd,
            env=inside,
            on_output=catch_up,
            timeout=timeout,
            cancel=cancel,
            tree=tree,
            meanwhile=catch_up,
        )
        catch_up()
    take("".join(unfinished))
    warnings = hidden(warnings_file.read_text(errors="replace")).strip()
    for warning in warnings.splitlines():
        take(warning)
    return _failure(harness, ending, transcript, warnings)


def _failure(harness: Harness, ending: Ending, transcript: Transcript, warnings: str) -> Failure | None:
    if ending.how != "exited":
        return Failure(
            "stopped", "The run was stopped." if ending.how == "cancelled" else "The run timed out."
        )
    if transcript.dead_servers and not (transcript.failure or transcript.usage.tokens):
        return Failure("harness", f"The MCP server {min(transcript.dead_servers)} did not start.")
    if transcript.failure or ((ending.ok or transcript.exits_badly) and transcript.finished):
        return transcript.failure
    how = f"was killed by signal {-ending.status}" if ending.status < 0 else f"exited {ending.status}"
    said = f": {end_of(' '.join(warnings.split()), 400)}" if warnings else "."
    return Failure("harness", f"{harness.title} {how} before it had finished{said}")

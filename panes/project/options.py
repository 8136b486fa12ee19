"""The options that the project tab shows and changes."""

from dataclasses import dataclass
from typing import Any

from textual.content import Content

from office.base.text import counted
from office.config.check import NO_CHECK
from panes.shared.theme import MUTED, WARN, line, lines, text

_YES_NO = ("true", "false")


@dataclass(frozen=True)
class Option:
    key: str  # As `office config` names it.
    label: str
    about: str
    choices: tuple[str, ...] = ()
    multiline: bool = False
    unset: str = "none"


OPTIONS = (
    Option("base", "base branch", "Tasks start from this branch, and changes land on it."),
    Option(
        "check",
        "check",
        "Runs in a clean checkout of a change before it lands. Exit status 0 passes.",
        multiline=True,
        unset=NO_CHECK,
    ),
    Option("notes", "notes", "Every agent reads these before every task.", multiline=True),
    Option("default_agent", "default agent", "Gets the tasks that are assigned `yes`."),
    Option(
        "landing",
        "landing",
        "merge moves the base here. pr pushes the gated commit and opens a pull request.",
        ("merge", "pr"),
    ),
    Option(
        "gate.ahead",
        "check ahead",
        "What runs once a change is finished: nothing, the check, or also a review, which costs tokens.",
        ("off", "check", "review"),
    ),
    Option(
        "gate.fix_rounds",
        "send-backs",
        "How often a failed check, a conflict or a serious finding goes back to the agent by itself. "
        "Each time costs a run.",
    ),
    Option("gate.parallel", "checks at once", "How many checks may run together.", unset="from the cores"),
    Option("run", "run command", "Starts the project, for trying a change. It finds its port in $PORT."),
    Option("gate.setup", "set-up step", "Prepares each new worktree, for example `npm ci`."),
    Option("gate.copy", "copied files", "Ignored files that each new worktree gets, parted by commas."),
    Option("gate.timeout_seconds", "time limit", "The seconds that the check may take."),
    Option(
        "budget.run_minutes", "run limit", "The minutes that one run of an agent may take. 0 is no limit."
    ),
    Option("gate.squash", "squash", "Land each change as one commit.", _YES_NO),
    Option("gate.reviewer", "reviewer", "Who reads a change: ocr, or the reviewer role.", ("ocr", "role")),
    Option("gate.require_review", "need a review", "Refuse a change whose review could not run.", _YES_NO),
    Option(
        "sandbox.mode",
        "sandbox",
        "Keeps agents and checks from your checkout, branches and keys. Repair says what stays open.",
        ("on", "off"),
    ),
    Option("sandbox.write", "also writable", "More paths that the sandbox opens, parted by commas."),
)


def typed(value: Any) -> str:
    """A value as it would be typed."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple | list):
        return ", ".join(value)
    return "" if value is None else str(value).strip()


def summary(option: Option, value: str) -> Content:
    if not value:
        return line((option.unset, WARN if option.unset == NO_CHECK else MUTED))
    first, *rest = value.split("\n")
    return line(first, (f"  +{counted(len(rest), 'line')}" if rest else "", MUTED))


def explanation(option: Option, value: str) -> Content:
    return lines([text(option.about, MUTED), text(value) if value else summary(option, value)])

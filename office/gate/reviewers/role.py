"""A review by the reviewer role: a harness with read-only tools, in a throwaway checkout."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from office.agents.bundle import read_contents
from office.agents.roles import REVIEWER
from office.base.enclosure import Enclosure
from office.base.text import one_line, start_of
from office.context import Office
from office.gate.reviewers.brief import QUESTION, agreed, answer_in, within
from office.gate.reviewers.choice import RoleModel
from office.gate.reviewers.meter import TIMEOUT_SECONDS, Meter
from office.gate.reviewers.reading import LOCK_FILES, TOO_LARGE, Reading, Skipped, concluded
from office.gate.reviewers.role_answer import FORM, parse_answer
from office.git import changes
from office.git.changes import FileChange, FileDiff
from office.git.repo import Repo
from office.git.review_copy import check_out
from office.harnesses.harness import Harness, Launch
from office.harnesses.registry import HARNESSES
from office.records.landing import AsAsked, Finding
from office.records.runs import Usage
from office.runs.once import run_once
from office.workspace.sandbox.spawn import for_reader

MAX_DIFF_CHARACTERS = 200_000  # For one request. A larger change is read in several.
_MAX_BRIEF_CHARACTERS = 50_000
_SECRET_FILES = (".env", ".env.*", "*.pem", "*.key", "id_rsa", "id_ed25519", ".netrc", ".npmrc", ".pypirc")
_NO_SECRETS = (".example", ".sample", ".template")
# A harness or its search tools would obey these. What the change did to them is in the diff.
_SETTINGS = (
    *(name for each in HARNESSES.values() for name in each.project_files),
    ".*ignore",
    ".gitattributes",
)
_SIGNS = {"context": " ", "added": "+", "removed": "-", "note": "\\ "}


def select(repo: Repo, base: str, tip: str) -> tuple[dict[str, str], Skipped]:
    """The diff of each file that will be read, and the files that will not."""
    wanted, skipped = {}, []
    for each in changes.diff(repo, base, tip):
        text = "\n".join(_diff_lines(each))
        if reason := _why_skipped(each.file) or (TOO_LARGE if len(text) > MAX_DIFF_CHARACTERS else ""):
            skipped.append((one_line(each.file.path), reason))
        else:
            wanted[one_line(each.file.path)] = text
    return wanted, skipped


def read(
    office: Office, repo: Repo, base: str, tip: str, brief: str, chosen: RoleModel, meter: Meter
) -> Reading:
    wanted, skipped = select(repo, base, tip)
    system_prompt = read_contents(office.folder, REVIEWER).write_skills
    check_out(repo, tip, ".", *(f":(exclude,glob,icase)**/{name}" for name in (*_SETTINGS, *_SECRET_FILES)))
    findings, used, problem = list[Finding](), Usage(), ""
    answers = list[AsAsked | None]()
    for batch in _batches(wanted):
        if not problem:
            with meter.watching():
                outcome = run_once(
                    chosen.harness.name,
                    chosen.model.name,
                    system_prompt,
                    _prompt(brief, [wanted[path] for path in batch], [*wanted.keys() - set(batch)]),
                    repo.path,
                    tools="read-only",
                    timeout=TIMEOUT_SECONDS,
                    cancel=meter.stop,
                    extensions=chosen.extensions,
                    thinking=chosen.thinking,
                    project=office.folder,
                    on_usage=partial(_count, meter, used),
                    enclose=partial(_enclosed, office, repo.path),
                )
            used = used.plus(outcome.usage)
            meter.count(used)
            if outcome.failure:
                problem = meter.why_stopped or outcome.failure.message
            elif (answer := parse_answer(outcome.text)) is None:
                said = start_of(one_line(outcome.text), 200)
                problem = f"The reviewer's answer is not a list of findings: {said!r}"
            else:
                findings += answer
                answers.append(answer_in(outcome.text))
        skipped += [(path, "not read") for path in batch if problem]
    as_asked = agreed(answers)
    return concluded(
        chosen.reviewer, findings, skipped, read_any=bool(wanted), problem=problem, as_asked=as_asked
    )


@contextmanager
def _enclosed(
    office: Office, folder: Path, harness: Harness, launch: Launch, env: Mapping[str, str]
) -> Iterator[tuple[Enclosure, Launch]]:
    with for_reader(office, folder, lambda: harness.places(launch, env)) as enclosure:
        yield enclosure, launch


def _count(meter: Meter, earlier: Usage, so_far: Usage) -> None:
    meter.count(earlier.plus(so_far))


def _why_skipped(file: FileChange) -> str:
    name = file.path.rpartition("/")[2]
    if any(fnmatchcase(name, pattern) for pattern in _SECRET_FILES) and not name.endswith(_NO_SECRETS):
        return "may hold secrets"
    if file.binary:
        return "binary"
    return "a lock file" if name in LOCK_FILES else ""


def _diff_lines(each: FileDiff) -> Iterator[str]:
    file = each.file
    mode = f", mode {file.old_mode} to {file.new_mode}" if file.old_mode != file.new_mode else ""
    yield f"diff ({file.status}{mode})"
    yield f"--- a/{one_line(file.old_path)}"
    yield f"+++ b/{one_line(file.path)}"
    for hunk in each.hunks:
        yield hunk.header
        yield from (_SIGNS[line.kind] + line.text for line in hunk.lines)


def _batches(diffs: dict[str, str]) -> list[list[str]]:
    batches, room = list[list[str]](), 0
    for path, text in diffs.items():
        if len(text) > room:
            batches.append([])
            room = MAX_DIFF_CHARACTERS
        batches[-1].append(path)
        room -= len(text)
    return batches


def _prompt(brief: str, diffs: list[str], elsewhere: list[str]) -> str:
    fence = f"diff-{os.urandom(6).hex()}"  # A change cannot know it, so it cannot end its own quotation.
    intro = "Review this change. Your working directory holds the project with the change applied."
    task = ["<task>", within(brief, _MAX_BRIEF_CHARACTERS), "</task>", QUESTION, ""] if brief else []
    others = ", ".join(sorted(elsewhere))
    rest = [f"These files have changed too, and are read apart: {others}"] if others else []
    return "\n".join([intro, "", *task, f"<{fence}>", *diffs, *rest, f"</{fence}>", "", FORM])

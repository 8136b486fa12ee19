"""A review by ocr, with a HOME of its own: no update, no telemetry, and no history left behind."""

import json
import os
import re
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from office.base.environment import NETWORK_VARIABLES, picked
from office.base.errors import OfficeError
from office.base.files import read_typed_text, write_atomic
from office.base.processes import Ending, new_tree, run_streaming
from office.base.text import plain_text, start_of
from office.costs.money import at_rates
from office.gate.reviewers.brief import QUESTION, agreed, within
from office.gate.reviewers.choice import OcrModel
from office.gate.reviewers.meter import TIMEOUT_SECONDS, Meter
from office.gate.reviewers.ocr_output import History, Preview, Result
from office.gate.reviewers.reading import LOCK_FILES, Reading, Skipped, concluded
from office.git import changes
from office.git.repo import Repo
from office.git.review_copy import NO_GIT_SETTINGS, RULES_FOLDER, check_out
from office.harnesses.logins import secrets_in
from office.harnesses.transcript import model_failure
from office.runs.reaper import dying_with_us
from office.runtime import programs

RULES = ".opencodereview/rule.json"
_MAX_BRIEF_CHARACTERS = 7000  # ocr refuses a background of over 8,000.
_WHEN_TO_ANSWER = (
    "Write that line as plain text, in the reply in which you call task_done. Judge the other changed files "
    "too: file_read_diff shows them."
)

T = TypeVar("T")


class _Rules(msgspec.Struct):
    exclude: list[str] | None = None


class Ocr:
    """One change in a scratch repository. The project's own rules are taken from the base."""

    def __init__(self, repo: Repo, base: str, tip: str) -> None:
        self._repo, self._base, self._tip = repo, base, tip
        self._home = repo.path.parent
        self._said = ""
        self.cannot_use_model = False  # It got nothing out of the model, where a harness may.
        self._env = {
            **picked(("PATH", "LANG", *NETWORK_VARIABLES)),
            **NO_GIT_SETTINGS,
            "HOME": str(self._home),
            "OCR_NO_UPDATE": "1",
        }
        check_out(repo, base, RULES_FOLDER)
        # Left alone, ocr passes over Markdown, tests and any file that says it is generated.
        excluded = [*self._excluded_by_project(), *(f"**/{name}" for name in LOCK_FILES)]
        write_atomic(self._home / "rule.json", json.dumps({"include": ["**/*"], "exclude": excluded}))

    def select(self) -> tuple[list[str], Skipped]:
        """The files that it will read and those that it will not. This needs no model."""
        preview, _ = self._run(Preview, "--preview")
        if preview is None:
            raise OfficeError("review-failed", f"ocr failed: {self._last_words()}", "Run `office repair`.")
        files = preview.files or []
        skipped = [(file.path, file.reason) for file in files if not file.will_review]
        named = {file.path for file in files}
        changed = (_as_in_json(file.path) for file in changes.diffstat(self._repo, self._base, self._tip))
        skipped += [(path, "left out by ocr") for path in changed if path not in named]
        return [file.path for file in files if file.will_review], skipped

    def read(self, wanted: list[str], skipped: Skipped, brief: str, model: OcrModel, meter: Meter) -> Reading:
        self._env |= model.env
        if model.config:
            write_atomic(self._home / ".opencodereview" / "config.json", json.dumps(model.config))
        history = History(self._home)

        def count() -> None:
            history.catch_up()
            usd = at_rates(history.usage, model.price) if model.price else None
            meter.count(replace(history.usage, provider=model.provider, reported_usd=usd))

        options = ("--audience", "agent", "--effort", "low", *self._background(brief))
        with meter.watching(count):
            result, ending = self._run(Result, *options, meter=meter)
        unread = result.unread(wanted) if result else {}
        cause = self._without_secrets(_status_and_words(history.last_error))
        if result and ending.ok and result.status == "complete" and not unread:
            problem = ""
        elif ending.how != "exited":
            problem = meter.why_stopped or f"ocr did not finish within {TIMEOUT_SECONDS // 60} minutes."
        elif result and unread:
            why = model_failure(cause).message if cause else next(iter(unread.values()))
            problem = (
                f"ocr read {len(wanted) - len(unread)} of {len(wanted)} files. {why[:1].upper()}{why[1:]}"
            )
        else:
            problem = f"ocr failed: {self._last_words()}"
        findings = [comment.as_finding() for comment in (result and result.comments) or ()]
        skipped = skipped + [(path, f"not read: {why}") for path, why in unread.items()]
        nothing = problem and not findings and (not result or len(unread) == len(wanted))
        self.cannot_use_model = bool(
            nothing and ending.how == "exited" and model_failure(cause).kind not in ("limit", "credit")
        )
        as_asked = agreed(history.answers)
        return concluded(model.reviewer, findings, skipped, read_any=True, problem=problem, as_asked=as_asked)

    def _background(self, brief: str) -> list[str]:
        if not brief:
            return []
        # It refuses a text that holds its own delimiter.
        task = within(plain_text(brief), _MAX_BRIEF_CHARACTERS).replace(
            "ocr_user_background", "ocr-user-background"
        )
        write_atomic(self._home / "task.md", f"<task>\n{task}\n</task>\n{QUESTION}\n{_WHEN_TO_ANSWER}")
        return ["--background-file", str(self._home / "task.md")]

    def _run(self, kind: type[T], *options: str, meter: Meter | None = None) -> tuple[T | None, Ending]:
        answer, tree, said = self._home / "answer.json", new_tree(), list[str]()
        answer.unlink(missing_ok=True)
        argv = [
            *(*programs.command("ocr"), "review", "--from", self._base, "--to", self._tip),
            *("--rule", str(self._home / "rule.json"), "--format", "json", "--output", str(answer), *options),
        ]
        with dying_with_us(tree):
            ending = run_streaming(
                argv,
                cwd=self._repo.path,
                env=self._env,
                on_output=said.append,
                timeout=TIMEOUT_SECONDS,
                cancel=meter.stop if meter else None,
                tree=tree,
            )
        self._said = "".join(said)
        try:
            return msgspec.json.decode(answer.read_text(errors="replace"), type=kind), ending
        except (FileNotFoundError, msgspec.DecodeError):
            return None, ending

    def _last_words(self) -> str:
        _, marked, error = self._said.rpartition("Error: ")
        words = error if marked else self._said.strip().rpartition("\n")[2]
        return start_of(self._without_secrets(" ".join(words.split())), 400) or "it gave no result"

    def _without_secrets(self, text: str) -> str:
        for secret in secrets_in(self._env):
            text = text.replace(secret, "[hidden]")
        return text

    def _excluded_by_project(self) -> list[str]:
        path = self._repo.path / RULES
        if not path.exists():
            return []
        text = read_typed_text(path)
        path.write_text(text)  # ocr reads it too, and takes no byte-order mark.
        try:
            return msgspec.json.decode(text, type=_Rules).exclude or []
        except msgspec.DecodeError as error:
            raise OfficeError("bad-config", f"{RULES} on the base: {error}.", "Correct that file.") from error


def _as_in_json(path: str) -> str:
    return re.sub(r"[\udc80-\udcff]", "\ufffd", os.fsdecode(path))


def _status_and_words(error: str) -> str:
    """Without the address, which can hold a key and comes before the HTTP status."""
    return re.sub(r'^.*?POST "[^"]*": ', "", error, flags=re.IGNORECASE)

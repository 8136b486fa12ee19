"""`office-task`, the command by which an agent closes its task or asks the person."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.git.worktrees import uncommitted
from office.launcher.wake import Wake
from office.paperclip.client import part
from office.paperclip.issues import update_issue

NAME = "office-task"


def install_command(folder: Path) -> None:
    source = f"PYTHONPATH={shlex.quote(os.environ.get('PYTHONPATH', ''))}"
    start = shlex.join([sys.executable, "-P", "-m", "office.launcher.report"])
    write_atomic(folder / NAME, os.fsencode(f'#!/bin/sh\n{source} exec {start} "$@"\n'), 0o700)


def close(wake: Wake, summary: str, anyway: bool) -> str:
    left = [] if anyway else uncommitted(Path(os.environ["OFFICE_WORKTREE"]))
    if left:
        names = ", ".join(file.path for file in left[:20])
        raise OfficeError("dirty", f"Not committed: {names}.", "Commit or remove them, or add --anyway.")
    update_issue(wake.api, wake.task_id, {"status": "done", "comment": summary})
    return "The task is closed. End your turn."


def ask(wake: Wake, question: str, choices: list[str]) -> str:
    options: list[dict[str, object]] = [
        {"id": str(at), "label": label} for at, label in enumerate(choices, 1)
    ]
    options.append({"id": "other", "label": "Another answer" if choices else "Answer", "freeText": True})
    asked = {"id": "question", "prompt": question, "selectionMode": "single", "options": options}
    body = {
        "kind": "ask_user_questions",
        "continuationPolicy": "wake_assignee",
        "payload": {"version": 1, "questions": [asked]},
    }
    wake.api.post(f"/issues/{part(wake.task_id)}/interactions", body)
    update_issue(wake.api, wake.task_id, {"status": "in_review"})
    return "The question is with the person. End your turn; the answer starts your next one."


def main() -> int:
    parser = argparse.ArgumentParser(prog=NAME, description="Report on your task.")
    verbs = parser.add_subparsers(dest="verb", required=True)
    done = verbs.add_parser("done", help="close the task")
    done.add_argument("summary", help="what you did and what you ran")
    done.add_argument("--anyway", action="store_true", help="even with files left uncommitted")
    asking = verbs.add_parser("ask", help="ask the person, and wait for the answer")
    asking.add_argument("question")
    asking.add_argument("choices", nargs="*", help="answers to choose from")
    args, wake = parser.parse_args(), Wake(os.environ)
    try:
        print(
            close(wake, args.summary, args.anyway)
            if args.verb == "done"
            else ask(wake, args.question, args.choices)
        )
    except OfficeError as error:
        print(error.message, error.fix, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""What the scripted model says when ocr or the reviewer role asks it. Unless told otherwise: clean.

reviews.finds(model, reviews.finding("app.py", "x = 1", "x is never used"))  # serious, at that line
reviews.finds(model)                                                         # clean again
model.answer(reviews.is_review, fail(401))                                   # unavailable
"""

import json
import re

from tests.support.model_wire import Reply

ROLE_PROMPT = "Review this change."


def is_ocr(request):
    return request.headers.get("user-agent", "").startswith("open-code-review")


def is_role(request):
    return any(ROLE_PROMPT in prompt for prompt in request.prompts)


def is_review(request):
    return is_ocr(request) or is_role(request)


def finding(path, code, text, severity="high"):
    """It is reported while the change adds a line with `code` to `path`, so a real fix clears it."""
    return {"path": path, "existing_code": code, "content": text, "severity": severity, "category": "bug"}


def finds(model, *findings, as_asked="yes. It has all that the task names."):
    model.answer(is_review, lambda request: reply(request, findings, as_asked))


def reply(request, findings=(), as_asked="yes. It has all that the task names."):
    asked = next((prompt for prompt in request.prompts if ROLE_PROMPT in prompt), request.prompts[0])
    judged = f"As asked: {as_asked}\n" if as_asked and '"As asked:"' in asked else ""
    if is_role(request):
        found = [
            {"path": each["path"], "start_line": line, "end_line": line}
            | {"severity": each["severity"], "text": each["content"]}
            for each, line, _ in _placed(asked, findings)
        ]
        return Reply(text=judged + json.dumps({"findings": found}))
    if "approve_all_comments" in request.tools:
        return Reply(calls=[("approve_all_comments", {})])
    if "code_comment" not in request.tools:  # Grouping the files, or planning.
        indices = [int(index) for index in re.findall(r"(?m)^\[(\d+)\] ", request.prompt)]
        return Reply(text=json.dumps([{"label": "all", "files": indices}]))
    found = [each | {"existing_code": code} for each, _, code in _placed(asked, findings)]
    if found and not request.results:
        return Reply(calls=[("code_comment", {"comments": found})])
    return Reply(judged, [("task_done", {"state": "DONE"})])


def _placed(diff, findings):
    """Each finding with the number and text of the first added line that it is about."""
    path, number, left = "", 0, list(findings)
    for line in diff.split("\n"):
        if line.startswith("+++ "):
            path = line.removeprefix("+++ b/").rstrip("\t")
        elif start := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(start[1])
        elif line.startswith(("+", " ")):
            for each in list(left):
                if line[0] == "+" and path == each["path"] and each["existing_code"] in line:
                    left.remove(each)
                    yield each, number, line[1:]
            number += 1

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


def finds(model, *findings):
    model.answer(is_review, lambda request: reply(request, findings))


def reply(request, findings=()):
    if is_role(request):
        placed = [(each, _added_at(request.prompt, each)) for each in findings]
        found = [
            {"path": each["path"], "start_line": line, "end_line": line}
            | {"severity": each["severity"], "text": each["content"]}
            for each, line in placed
            if line
        ]
        return Reply(text=json.dumps({"findings": found}))
    if "approve_all_comments" in request.tools:
        return Reply(calls=[("approve_all_comments", {})])
    if "code_comment" not in request.tools:  # Grouping the files, or planning.
        indices = [int(index) for index in re.findall(r"(?m)^\[(\d+)\] ", request.prompt)]
        return Reply(text=json.dumps([{"label": "all", "files": indices}]))
    found = [each for each in findings if _added_at(request.prompts[0], each)]
    if found and not request.results:
        return Reply(calls=[("code_comment", {"comments": found})])
    return Reply(calls=[("task_done", {"state": "DONE"})])


def _added_at(diff, wanted):
    """The number of the added line that the finding is about, or 0."""
    path, number = "", 0
    for line in diff.split("\n"):
        if line.startswith("+++ "):
            path = line.removeprefix("+++ b/").rstrip("\t")
        elif start := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(start[1])
        elif line.startswith(("+", " ")):
            if line[0] == "+" and path == wanted["path"] and wanted["existing_code"] in line:
                return number
            number += 1
    return 0

"""The same logical calls on either tool surface. Every id and string comes from a tool result."""

import json
from urllib.parse import urlencode

RAW_PAGE = 5  # More rows would pass the 20 KB at which Pi cuts the middle out of a result.


class Hands:
    """`call(tool, **arguments)` returns a result's text. A task is a dict in the declared surface's form."""

    def __init__(self, call, key):
        self.call, self.key = call, key

    def json(self, tool, /, **arguments):
        return json.loads(self.call(tool, **arguments))

    def commits(self, **filters):
        return [tuple(line.split(" ", 1)) for line in self.call("git_log", **filters).splitlines()]


class Declared(Hands):
    def __init__(self, call, key):
        super().__init__(call, key)
        self._asked_for = set()

    def read(self, key=None):
        task = self.json("read_task", **_given(key=key))
        return {
            "description": "",
            "blockers": {},
            **task,
            "thread": [c["text"] for c in task.get("thread", [])],
        }

    def list(self, *statuses):
        return self.json("list_tasks", **_given(status=list(statuses)))["tasks"]

    def search(self, words):
        return self.json("search_tasks", words=words)["tasks"]

    def comment(self, text, key=None):
        self.call("comment", **_given(text=text, key=key))

    def set_status(self, status, key=None, comment=None):
        self.call("set_status", **_given(status=status, key=key, comment=comment))

    def ask(self, prompt, options):
        self.call("ask_person", questions=[{"prompt": prompt, "options": options}])

    def subtask(self, title, description, blockers=()):
        return self._deferred("file_subtask", title=title, description=description, blockers=list(blockers))[
            "key"
        ]

    def set_blockers(self, blockers, key=None):
        self._deferred("set_blockers", blockers=blockers, key=key)

    def edit(self, key, **fields):
        self._deferred("edit_task", key=key, **fields)

    def _deferred(self, name, **arguments):
        if name not in self._asked_for:  # As a model must, and it counts against this surface.
            self._asked_for.add(self.json("more_tools", name=name)["name"])
        return self.json("more_tools", name=name, arguments=_given(**arguments))


class Raw(Hands):
    """It remembers every UUID that it has seen, so it never makes a call just to look one up."""

    def __init__(self, call, key):
        super().__init__(call, key)
        self._seen = {}

    def read(self, key=None):
        path = f"/api/issues/{key or self.key}"
        issue = self._http("GET", path)
        thread = [comment["body"] for comment in self._http("GET", f"{path}/comments?order=asc")]
        self._http("GET", f"{path}/interactions")
        row = self._row(issue)
        self._rows(parentId=issue["id"])
        return {**row, "description": issue["description"] or "", "thread": thread}

    def list(self, *statuses):
        return self._rows(sortField="id", **_given(status=",".join(statuses)))

    def search(self, words):
        return self._rows(q=words)

    def comment(self, text, key=None):
        self._http("POST", f"/api/issues/{key or self.key}/comments", body=text)

    def set_status(self, status, key=None, comment=None):
        self.edit(key, **_given(status=status, comment=comment))

    def ask(self, prompt, options):
        listed = [{"id": str(at), "label": label} for at, label in enumerate(options)]
        question = {"id": "q", "prompt": prompt, "selectionMode": "single", "options": listed}
        payload = {"version": 1, "questions": [question]}
        self._http("POST", f"/api/issues/{self.key}/interactions", kind="ask_user_questions", payload=payload)
        self.set_status("in_review")

    def subtask(self, title, description, blockers=()):
        own = self._seen[self.key]
        body = {"projectId": own["projectId"], "parentId": own["id"], "status": "todo"}
        body |= {"title": title, "description": description, "blockedByIssueIds": self._ids(blockers)}
        return self._row(self._http("POST", f"/api/companies/{own['companyId']}/issues", **body))["key"]

    def set_blockers(self, blockers, key=None):
        self.edit(key, blockedByIssueIds=self._ids(blockers))

    def edit(self, key, **fields):
        self._http("PATCH", f"/api/issues/{key or self.key}", **fields)

    def _ids(self, keys):
        return [(self._seen.get(key) or self._http("GET", f"/api/issues/{key}"))["id"] for key in keys]

    def _rows(self, **filters):
        own, rows = self._seen[self.key], []
        while True:
            query = {"projectId": own["projectId"], "includeBlockedBy": "true", **filters}
            query |= {"limit": RAW_PAGE, "offset": len(rows)}
            page = self._http("GET", f"/api/companies/{own['companyId']}/issues?{urlencode(query)}")
            rows += map(self._row, page)
            if len(page) < RAW_PAGE:
                return rows

    def _row(self, issue):
        blockers = issue.get("blockedBy", [])
        self._seen = (
            {each["identifier"]: each for each in blockers} | self._seen | {issue["identifier"]: issue}
        )
        row = {name: issue[name] for name in ("title", "status", "priority")}
        return {
            **row,
            "key": issue["identifier"],
            "blockers": {b["identifier"]: b["status"] for b in blockers},
        }

    def _http(self, method, path, /, **body):
        return self.json("http", **_given(method=method, path=path, body=body))


HANDS = {"declared": Declared, "raw": Raw}


def _given(**arguments):
    return {name: value for name, value in arguments.items() if value}

"""A stand-in for GitHub's API over real bare repositories, for the real gh to talk to.

It listens on a Unix socket. gh's `http_unix_socket` sends every request there, whatever the host, so gh can
reach nothing else.
"""

import json
import re
import shlex
import socketserver
import subprocess
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from itertools import count

HOST, OWNER, REPOSITORY, LOGIN, TOKEN = "github.example.invalid", "acme", "app", "me", "dummy-token"
NAME = f"{HOST}/{OWNER}/{REPOSITORY}"
_MAY_PUSH = ("admin", "write")


class Refused(Exception):
    def __init__(self, message, status=200, causes=()):
        super().__init__(message)
        self.status, self.causes = status, causes


class GitHub:
    def __init__(self, bare):
        self.repositories = {OWNER: bare}  # By owner. The others are forks.
        self.pulls, self.issues, self.asked = [], [], []
        self.permissions = {LOGIN: "write"}
        self.checks, self.logs = {}, {}  # By commit, and by the id of a job.
        self.may_read_checks, self.page_size = True, 100
        self._ids = count(1)

    # What people and workflows do

    def open_pull(self, head, base="main", owner=OWNER, title="", body=""):
        number = len(self.pulls) + 1
        pull = {"number": number, "url": f"https://{NAME}/pull/{number}", "state": "OPEN", "title": title}
        pull |= {"head": head, "base": base, "owner": owner, "body": body, "mergeCommit": None}
        pull |= {
            "mergeable": "MERGEABLE",
            "reviewDecision": None,
            "comments": [],
            "reviews": [],
            "threads": [],
        }
        self.pulls.append(pull)
        return pull

    def run_check(self, commit, name, conclusion, log="", workflow="CI"):
        job = next(self._ids)
        suite = {"app": {"slug": "github-actions"}}
        suite["workflowRun"] = {"event": "pull_request", "workflow": {"name": workflow}}
        check = {"__typename": "CheckRun", "name": name, "conclusion": conclusion, "databaseId": job}
        check |= {"detailsUrl": f"https://{NAME}/actions/jobs/{job}", "title": None, "summary": None}
        self.checks.setdefault(commit, []).insert(0, check | {"checkSuite": suite})
        self.logs[job] = "".join(f"2030-01-01T00:00:00.0000000Z {line}\n" for line in log.splitlines())

    def set_status(self, commit, name, state, description=None):
        status = {"__typename": "StatusContext", "context": name, "state": state, "targetUrl": None}
        self.checks.setdefault(commit, []).append(status | {"description": description})

    def comment(self, pull, login, body):
        pull["comments"].append(said := self._said(pull, login, body))
        return said

    def review(self, pull, login, state, body=""):
        review = self._said(pull, login, body) | {"state": state}
        review["submittedAt"] = None if state == "PENDING" else review["createdAt"]
        pull["reviews"].append(
            review | {"authorCanPushToRepository": self.permissions.get(login) in _MAY_PUSH}
        )
        return pull["reviews"][-1]

    def comment_on_line(self, pull, login, body, path="a", line=1, thread=None, state="COMMENTED"):
        if thread is None:
            thread = {"isResolved": False, "path": path, "line": line, "originalLine": line, "said": []}
            thread["comments"] = lambda **paging: self._page(thread["said"], **paging)
            pull["threads"].append(thread)
        more = {"diffHunk": "@@ -0,0 +1 @@\n+the line", "replyTo": next(iter(thread["said"]), None)}
        more["pullRequestReview"] = self.review(pull, login, state)
        thread["said"].append(self._said(pull, login, body) | more)
        return thread

    def tip(self, revision, owner=OWNER):
        asked = ["git", "-C", self.repositories[owner], "rev-parse", "-q", "--verify", revision]
        return subprocess.run(asked, capture_output=True, text=True, check=False).stdout.strip()

    def head_of(self, pull):
        return pull.get("lastHead") or self.tip(f"refs/heads/{pull['head']}", pull["owner"])

    def _said(self, pull, login, body):
        name = f"said-{next(self._ids)}"
        author = {"__typename": "Bot" if login.endswith("-bot") else "User", "login": login}
        said = {
            "id": name,
            "url": f"{pull['url']}#{name}",
            "body": body,
            "author": author,
            "isMinimized": False,
        }
        return said | {"createdAt": datetime.now(UTC).isoformat(), "viewerDidAuthor": login == LOGIN}

    # What it answers

    def answer(self, method, path, body):
        self.asked.append((method, path))
        if (method, path) == ("POST", "/api/graphql"):
            return self._graphql(body["query"], body.get("variables") or {})
        route = f"{method} {path.removeprefix(f'/api/v3/repos/{OWNER}/{REPOSITORY}')}"
        if route == "POST /pulls":
            return {"number": self._create(**body)["number"]}
        if found := re.fullmatch(r"PATCH /pulls/(\d+)", route):
            self.pulls[int(found[1]) - 1].update(body)
            return {"number": int(found[1])}
        if found := re.fullmatch(r"GET /collaborators/([\w-]+)/permission", route):
            if self.permissions[LOGIN] not in _MAY_PUSH:
                raise Refused("Must have push access to view collaborator permission.", 403)
            return {"permission": self.permissions.get(found[1], "read")}
        if found := re.fullmatch(r"GET /actions/jobs/(\d+)/logs", route):
            return self.logs[int(found[1])]
        if path == "/api/v3/meta":
            return {"installed_version": "3.19.0"}
        raise Refused("Not Found", 404)

    def _create(self, head, base, title, body):
        owner, _, branch = head.partition(":")
        problem = None
        if owner not in self.repositories or not self.tip(f"refs/heads/{branch}", owner):
            problem = "head is invalid"
        elif any(pull["owner"] == owner for pull in self._listed(branch, base, ["OPEN"])):
            problem = f"A pull request already exists for {head}."
        elif len(body) > 65_536:
            problem = "body is too long (maximum is 65536 characters)"
        if problem:
            raise Refused("Validation Failed", 422, [{"code": "custom", "message": problem}])
        return self.open_pull(branch, base, owner, title, body)

    def _listed(self, head, base, states):
        return [it for it in self.pulls if (it["head"], it["base"]) == (head, base) and it["state"] in states]

    def _graphql(self, query, variables):
        import graphql

        root = {"viewer": {"login": LOGIN}, "repository": self._repository, "search": self._search}
        root["__type"] = lambda name: {
            "fields": lambda **_: [],
            "enumValues": lambda **_: [{"name": "ISSUE"}],
        }
        document = graphql.parse(query)
        fragments = {it.name.value: it for it in document.definitions if it.kind == "fragment_definition"}
        [operation] = (it for it in document.definitions if it.kind == "operation_definition")
        for declared in operation.variable_definitions or ():
            default = declared.default_value and graphql.value_from_ast_untyped(declared.default_value)
            variables.setdefault(declared.variable.name.value, default)
        return {"data": _select(root, operation.selection_set, variables, fragments)}

    def _repository(self, owner, name):
        if (owner, name) != (OWNER, REPOSITORY):
            raise Refused(f"Could not resolve to a Repository with the name '{owner}/{name}'.")

        def pulls(headRefName, baseRefName, states, **paging):
            return self._page([*map(self._pull, self._listed(headRefName, baseRefName, states))], **paging)

        return {
            "viewerPermission": self.permissions[LOGIN].upper(),
            "hasIssuesEnabled": True,
            "pullRequests": pulls,
            "pullRequest": lambda number: self._pull(self.pulls[number - 1]),
            "object": self._commit,
            "issues": lambda states, orderBy, filterBy, **paging: self._page(self._issues(states), **paging),
        }

    def _pull(self, pull):
        lists = {"comments": "comments", "reviews": "reviews", "reviewThreads": "threads"}
        paged = {field: lambda name=name, **by: self._page(pull[name], **by) for field, name in lists.items()}
        return (
            pull | paged | {"headRefOid": self.head_of(pull), "headRepositoryOwner": {"login": pull["owner"]}}
        )

    def _commit(self, expression):
        def rollup():
            if not self.may_read_checks:
                raise Refused("Resource not accessible by personal access token")
            checks = self.checks.get(self.tip(expression))
            return checks and {"contexts": lambda **paging: self._page(checks, **paging)}

        return {"__typename": "Commit", "statusCheckRollup": rollup}

    def _search(self, query, type, last, after):
        terms = [word.partition(":")[::2] for word in shlex.split(query)]
        assert type == "ISSUE" and ("repo", f"{OWNER}/{REPOSITORY}") in terms
        states, labels = ([value for key, value in terms if key == name] for name in ("state", "label"))
        return self._page(self._issues([state.upper() for state in states], labels), first=last, after=after)

    def _issues(self, states, labels=()):
        return [
            {"__typename": "Issue", "body": "", **issue, "url": f"https://{NAME}/issues/{issue['number']}"}
            for issue in sorted(self.issues, key=lambda issue: -issue["number"])
            if issue.get("state", "open").upper() in states and set(labels) <= set(issue.get("labels", ()))
        ]

    def _page(self, items, first=None, last=None, after=None):
        if (first or last) > 100:
            raise Refused("Requesting more than 100 records on a connection is not allowed.")
        start = max(0, len(items) - last) if last else int(after or 0)
        end = start + (last or min(first, self.page_size))
        more = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {
            "nodes": items[start:end],
            "pageInfo": more,
            "totalCount": len(items),
            "issueCount": len(items),
        }


def _select(value, selections, variables, fragments):
    """Just the fields that were asked for. One that the stand-in lacks is an error, as on GitHub."""
    import graphql

    if value is None or selections is None:
        return value
    if isinstance(value, list):
        return [_select(each, selections, variables, fragments) for each in value]
    found = {}
    for asked in selections.selections:
        if asked.kind != "field":
            fragment = fragments[asked.name.value] if asked.kind == "fragment_spread" else asked
            if value["__typename"] == fragment.type_condition.name.value:
                found |= _select(value, fragment.selection_set, variables, fragments)
            continue
        if (name := asked.name.value) not in value:
            raise Refused(f"Field '{name}' doesn't exist")
        given = {
            it.name.value: graphql.value_from_ast_untyped(it.value, variables) for it in asked.arguments or ()
        }
        field = value[name](**given) if callable(value[name]) else value[name]
        found[(asked.alias or asked.name).value] = _select(field, asked.selection_set, variables, fragments)
    return found


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        while self.headers.get("Transfer-Encoding") == "chunked":
            chunk = self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]
            sent += chunk
            if not chunk:
                break
        try:
            if self.headers["Host"] != HOST or not self.headers.get("Authorization", "").endswith(TOKEN):
                raise Refused("Bad credentials", 401)
            status, answer = (
                200,
                self.server.github.answer(self.command, self.path, sent and json.loads(sent)),
            )
        except Refused as refused:
            status, said = refused.status, {"message": str(refused)}
            answer = {"data": None, "errors": [said]} if status == 200 else said | {"errors": refused.causes}
        is_text = isinstance(answer, str)
        content = (answer if is_text else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if is_text else "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = _serve

    def log_message(self, *_):
        pass


def serve(github, socket_path):
    """Returns what stops it."""
    server = socketserver.UnixStreamServer(str(socket_path), _Handler)
    server.github = github
    threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()

    def stop():
        server.shutdown()
        server.server_close()

    return stop

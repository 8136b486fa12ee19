"""A scripted model on loopback. It speaks OpenAI's chat and responses and Anthropic's messages.

    model.script(*finish({"STATUS.md": "ok\\n"}))               # every prompt
    model.script(shell("ls"), say("Seen."), when="Look around")  # prompts that hold this text
    model.answer(is_review, lambda request: say("Fine."))        # every such request, whatever its turn

A script starts again with each prompt, and the turn is read from the request, so conversations can run
side by side. The script given last wins. Past its end the model says "Done.".

It refuses what a real service would: see `model_rules`. A test adds to `model.rules` what it needs.
"""

import json
import shlex
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support import model_wire, reviews
from tests.support.model_rules import Rules
from tests.support.model_wire import Reply, Request, Tokens

PROVIDER = "scripted"
MODEL = f"{PROVIDER}/coder"
UNPRICED_MODEL = f"{PROVIDER}/free-form"
KEY = "dummy-key-for-the-scripted-model"
PRICE = {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75}  # Dollars for a million tokens.
USD_PER_REPLY = 0.0045  # With the default `Tokens`.
_IN_JAVASCRIPT = """// @exec: {"yield_time_ms": 600000}
let ran = await tools.exec_command(%s), output = ran.output;
while (ran.exit_code === undefined) {
  ran = await tools.write_stdin({session_id: ran.session_id, yield_time_ms: 30000});
  output += ran.output;
}
text(output);
"""
_CLOSING = """
import http.client, json, os, socket, sys
if "PAPERCLIP_API_KEY" not in os.environ:  # In a sandbox, the tool server is the only way.
    tools = socket.socket(socket.AF_UNIX)
    tools.connect(os.environ["TMPDIR"] + "/office.socket")
    params = {"name": "set_status", "arguments": {"status": "done", "comment": sys.argv[1]}}
    tools.sendall(json.dumps({"id": 1, "method": "tools/call", "params": params}).encode() + b"\\n")
    sys.exit(bool(json.loads(tools.makefile().readline())["result"].get("isError")))
url, key, task, run = (os.environ["PAPERCLIP_" + n] for n in ("API_URL", "API_KEY", "TASK_ID", "RUN_ID"))
server = http.client.HTTPConnection(url.split("/")[2])
headers = {"Authorization": "Bearer " + key, "X-Paperclip-Run-Id": run, "Content-Type": "application/json"}
body = json.dumps({"status": "done", "comment": sys.argv[1]})
server.request("PATCH", "/api/issues/" + task, body, headers)
sys.exit(server.getresponse().status != 200)
"""


@dataclass
class Fail:
    status: int
    times: int | None
    message: str


@dataclass
class Hang:
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()


def say(text):
    return Reply(text=text)


def call(name, /, **arguments):
    return Reply(calls=[(name, arguments)])


def call_custom(name, text):
    """Call a tool that takes plain text. Only the Responses API has those."""
    return Reply(calls=[(name, text)])


def shell(command):
    """Run a command with the harness's own shell tool."""

    def reply(request):
        for_codex = {"cmd": command, "yield_time_ms": 30_000}
        if "exec" in request.tools:
            return Reply(calls=[("exec", _IN_JAVASCRIPT % json.dumps(for_codex))])
        if "exec_command" in request.tools:
            return call("exec_command", **for_codex)
        return call("Bash" if "Bash" in request.tools else "bash", command=command)

    return reply


def read_file(path):
    """Read with the harness's own tool for that, or with the one that office gives it."""

    def reply(request):
        if "mcp__files__read_file" in request.tools:
            return call("mcp__files__read_file", path=str(path))
        tools = (tool.get("function", tool) for tool in request.body["tools"])
        [tool] = (tool for tool in tools if tool.get("name", "").casefold() == "read")
        names = (tool.get("parameters") or tool["input_schema"])["properties"]
        return call(tool["name"], **{next(name for name in names if "path" in name.casefold()): str(path)})

    return reply


def fail(status, times=None, message="scripted failure"):
    """Answer with an HTTP error: always, or `times` times and then go on with the script."""
    return Fail(status, times, message)


def hang():
    """Keep the request waiting until `.release()`, then go on. `.reached` is set once one waits."""
    return Hang()


def write(files):
    return shell(_writing(files))


def commit(files, message="Do the task"):
    return shell(_committing(files, message))


def close(summary="Done."):
    """Close the task, whatever state the worktree is in."""
    return call("mcp__office__set_status", status="done", comment=summary, anyway=True)


def ask(question, *options):
    return call("mcp__office__ask_person", questions=[{"prompt": question, "options": list(options)}])


def finish(files, message="Do the task"):
    """Write these files, commit, close the task: two replies in all."""
    return [shell(f"{_committing(files, message)} && {_closing(message)}"), say("Finished.")]


def _writing(files):
    quote = shlex.quote
    return " && ".join(
        f"mkdir -p {quote(str(Path(path).parent))} && printf %s {quote(text)} >{quote(path)}"
        for path, text in files.items()
    )


def _committing(files, message):
    return f"{_writing(files)} && git add -A && git commit -q -m {shlex.quote(message)}"


def _closing(summary):
    """From the shell, so that committing and closing are one reply."""
    return shlex.join([sys.executable, "-ISc", _CLOSING, summary])


class ScriptedModel:
    def __init__(self):
        self.requests: list[Request] = []
        self.rules = Rules(keys={KEY})
        self.refused: list[tuple[Request, str]] = []  # These are not among `requests`.
        self.tokens = Tokens()  # What each reply reports.
        self._scripts: list[tuple[Callable[[Request], bool], list]] = []
        self._answers: list[tuple[Callable[[Request], bool], Callable]] = []
        self._hangs: list[Hang] = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.answer(reviews.is_review, reviews.reply)

    def script(self, *steps, when=None):
        """`when` is a text in the latest prompt, or a function of the request. A step may be one too."""
        matches = when if callable(when) else lambda request: (when or "") in request.prompt
        self._scripts.insert(0, (matches, list(steps)))

    def answer(self, when, step):
        """Answer every request that `when` accepts with `step`, ahead of all scripts."""
        self._answers.insert(0, (when, step))

    def set_up_pi(self, home, key=KEY, api="openai-completions", thinks=False):
        """Make this Pi's default model in `home`, as a user with a private endpoint would."""
        if not key.startswith("$"):
            self.rules.keys.add(key)
        provider = {
            "baseUrl": self.url if api == "anthropic-messages" else f"{self.url}/v1",
            "api": api,
            "apiKey": key,
            "models": [{"id": "coder", "cost": PRICE, "reasoning": thinks}, {"id": "free-form"}],
        }
        settings = {"defaultProvider": PROVIDER, "defaultModel": "coder", "retry": {"baseDelayMs": 10}}
        folder = home / ".pi" / "agent"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "models.json").write_text(json.dumps({"providers": {PROVIDER: provider}}))
        (folder / "settings.json").write_text(json.dumps(settings))

    def stop(self):
        for waiting in self._hangs:
            waiting.release()
        self._server.shutdown()
        self._server.server_close()

    def respond(self, request):
        if refusal := self.rules.refusal(request):
            self.refused.append((request, refusal[1]))
            return fail(refusal[0], message=refusal[1])
        self.requests.append(request)
        steps = next(([step] for when, step in self._answers if when(request)), None)
        turns_left = 0 if steps else request.turn
        for step in steps or next((steps for when, steps in self._scripts if when(request)), []):
            if turns_left:
                turns_left -= not isinstance(step, Fail | Hang)
                continue
            while callable(step):
                step = step(request)
            if isinstance(step, Hang):
                self._hangs.append(step)
                step.reached.set()
                step.released.wait()
            elif isinstance(step, Reply) or step.times is None:
                return step
            elif step.times > 0:
                step.times -= 1
                return step
        return say("Done.")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        request = Request(path, {name.lower(): value for name, value in self.headers.items()}, body)
        step = self.server.model.respond(request)
        if isinstance(step, Fail):
            self._send(step.status, *model_wire.error(step.status, step.message))
        else:
            self._send(200, *model_wire.encode(request, step, self.server.model.tokens))

    def do_GET(self):
        """Codex asks for a WebSocket first, and asks five times more if the answer is in HTTP/1.0."""
        self.protocol_version = "HTTP/1.1"
        self._send(426 if "Upgrade" in self.headers else 404, *model_wire.error(404, "no such route"))

    def _send(self, status, content_type, text):
        with suppress(ConnectionError):  # A harness that was stopped has hung up.
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text.encode())))
            if status in (429, 502) and "opencode" in self.headers.get("User-Agent", ""):
                self.send_header("Retry-After-Ms", "10")  # Else it takes a minute to give up.
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def model(sandbox, monkeypatch):
    scripted = ScriptedModel()
    scripted.set_up_pi(Path.home())
    monkeypatch.setenv("PI_OFFLINE", "1")
    yield scripted
    scripted.stop()

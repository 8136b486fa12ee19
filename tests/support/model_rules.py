"""What the scripted model refuses, as OpenAI's and Anthropic's services are documented to."""

import re
from dataclasses import dataclass, field

MESSAGES, CHAT, RESPONSES = "/v1/messages", "/v1/chat/completions", "/v1/responses"
_REQUIRED = {MESSAGES: ("messages", "max_tokens"), CHAT: ("messages",), RESPONSES: ("input",)}
# An alias such as `opus`, or a suffix such as `[1m]`, is Claude Code's own, and no name to a service.
_CLAUDE = ("claude-opus-5-6", "claude-fable-5-2", "claude-sonnet-5-6", "claude-haiku-5-5")


@dataclass
class Rules:
    keys: set[str]
    models: set[str] = field(default_factory=lambda: {"coder", "free-form", *_CLAUDE})
    paths: set[str] = field(default_factory=lambda: set(_REQUIRED))
    headers: dict[str, str] = field(default_factory=dict)  # What a gateway asks for, by lower-case name.

    def refusal(self, request):
        """The status and the message, or None for a request that is in order."""
        headers, body = request.headers, request.body
        if request.path not in self.paths:
            return 404, f"no such route: {request.path}"
        sent = request.key if request.anthropic else headers.get("authorization", "").partition("Bearer ")[2]
        if sent not in self.keys:
            return 401, "the key is missing or wrong"
        needed = {"content-type": "application/json", **self.headers}
        needed |= {"anthropic-version": "2023-06-01"} if request.anthropic else {}
        for name, value in needed.items():
            if headers.get(name, "").partition(";")[0] != value:
                return 400, f"the header {name} is missing or wrong"
        if missing := [name for name in ("model", *_REQUIRED[request.path]) if not body.get(name)]:
            return 400, f"{missing[0]} is required"
        if body["model"] not in self.models:
            return 404, f"the model {body['model']} does not exist"
        if request.responses and any("function" in tool for tool in body.get("tools") or []):
            return 400, "a tool has the form of another API"
        if odd := [name for name in request.tools if not re.fullmatch(r"[\w-]{1,128}", name, re.ASCII)]:
            return 400, f"{odd[0]!r} is no name for a tool"
        return None

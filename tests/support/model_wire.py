"""The wire formats of the scripted model."""

import json
from dataclasses import dataclass, field

from tests.support import model_responses
from tests.support.model_responses import new_id


@dataclass
class Tokens:
    input: int = 1000  # Without the cached ones.
    output: int = 100
    cached: int = 0
    reasoning: int = 0  # Among those of `output`.


@dataclass
class Reply:
    text: str = ""
    calls: list[tuple[str, dict | str]] = field(default_factory=list)  # Text is for a custom tool.


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: dict

    @property
    def anthropic(self):
        return self.path.endswith("/messages")

    @property
    def responses(self):
        return self.path.endswith("/responses")

    @property
    def key(self):
        return self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def messages(self):
        return model_responses.as_messages(self.body) if self.responses else self.body["messages"]

    @property
    def system(self):
        own = [message["content"] for message in self.messages if message["role"] in ("system", "developer")]
        parts = [self.body.get("system"), self.body.get("instructions"), *own]
        return "\n".join(_text(part) for part in parts if part)

    @property
    def effort(self):
        """The level of thinking that it asks for."""
        nested = self.body.get("output_config") or self.body.get("reasoning") or {}
        return self.body.get("reasoning_effort") or nested.get("effort")

    @property
    def tools(self):
        if self.responses:
            return list(model_responses.declared_tools(self.body))
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools") or []]

    @property
    def prompts(self):
        """What the user said in this conversation, oldest first."""
        return [_text(message["content"]) for message in self.messages if _is_prompt(message)]

    @property
    def prompt(self):
        return self.prompts[-1] if self.prompts else ""

    @property
    def turn(self):
        """How many replies the model has given since the latest prompt."""
        count = 0
        for message in self.messages:
            count = 0 if _is_prompt(message) else count + (message["role"] == "assistant")
        return count

    @property
    def results(self):
        """The text of every tool result in this conversation, oldest first."""
        found = []
        for message in self.messages:
            if message["role"] == "tool":
                found.append(_text(message["content"]))
            found += [_text(block.get("content")) for block in _blocks(message, "tool_result")]
        return found


def _blocks(message, kind):
    content = message.get("content")
    return [block for block in content if block.get("type") == kind] if isinstance(content, list) else []


def _is_prompt(message):
    if message["role"] != "user":
        return False
    # After an interrupted turn, Claude Code sends the tool results and the new prompt as one message.
    texts = [block["text"] for block in _blocks(message, "text")]
    return not _blocks(message, "tool_result") or any(not text.startswith("<system-") for text in texts)


def _text(content):
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block.get("type") == "text")
    return content or ""


def error(status, message):
    kind = {401: "authentication_error", 429: "rate_limit_error"}.get(status, "api_error")
    return "application/json", json.dumps({"type": "error", "error": {"type": kind, "message": message}})


def encode(request, reply, tokens):
    """The content type and the body of a reply."""
    if request.responses:
        whole, events = model_responses.encode(request.body, reply, tokens)
    else:
        whole, events = (_anthropic if request.anthropic else _openai)(request.body["model"], reply, tokens)
    if not request.body.get("stream"):
        return "application/json", json.dumps(whole)
    if request.anthropic or request.responses:
        return "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
    return "text/event-stream", "".join(f"data: {json.dumps(e)}\n\n" for e in events) + "data: [DONE]\n\n"


def _openai(model, reply, tokens):
    calls = [
        {
            "index": index,
            "id": new_id("call"),
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    message = {"role": "assistant", "content": reply.text, **({"tool_calls": calls} if calls else {})}
    ending = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {
        "prompt_tokens": tokens.input + tokens.cached,
        "completion_tokens": tokens.output,
        "total_tokens": tokens.input + tokens.cached + tokens.output,
        "prompt_tokens_details": {"cached_tokens": tokens.cached},
        "completion_tokens_details": {"reasoning_tokens": tokens.reasoning},
    }
    head = {"id": new_id("chat"), "created": 0, "model": model}
    chunk = {**head, "object": "chat.completion.chunk"}
    return {
        **head,
        "object": "chat.completion",
        "choices": [{**ending, "message": message}],
        "usage": usage,
    }, [
        {**chunk, "choices": [{"index": 0, "delta": message}]},
        {**chunk, "choices": [{**ending, "delta": {}}], "usage": usage},
    ]


def _anthropic(model, reply, tokens):
    blocks = [{"type": "text", "text": reply.text}] if reply.text else []
    blocks += [
        {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": arguments}
        for name, arguments in reply.calls
    ]
    ending = {"stop_reason": "tool_use" if reply.calls else "end_turn", "stop_sequence": None}
    usage = {
        "input_tokens": tokens.input,
        "output_tokens": tokens.output,
        "cache_read_input_tokens": tokens.cached,
        "cache_creation_input_tokens": 0,
    }
    head = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": model}
    opening = {**head, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": tokens.output}},
        {"type": "message_stop"},
    ]
    return {**head, **ending, "content": blocks, "usage": usage}, events

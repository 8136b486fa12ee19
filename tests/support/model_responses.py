"""OpenAI's Responses API, for the scripted model: its requests read as chat messages, and its replies."""

import json
import re
import uuid

_CALLS = ("function_call", "custom_tool_call")
_CODEX_HEADER = re.compile(r"\A(Script|Chunk ID|Wall time).*?^Output:\n*", re.DOTALL | re.MULTILINE)


def as_messages(body):
    """The items that follow each other in one reply become one message."""
    messages = []
    for item in _items(body):
        kind = item.get("type", "message")
        if kind in _CALLS or item.get("role") == "assistant":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": []})
            messages[-1]["content"] += _as_blocks(item.get("content"))
        elif kind.removesuffix("_output") in _CALLS:
            messages.append({"role": "tool", "content": _without_header(_as_blocks(item["output"]))})
        elif kind == "message" and not _is_codex_aside(item):
            messages.append({"role": item["role"], "content": _as_blocks(item["content"])})
    return messages


def declared_tools(body):
    """How each tool is called, by its full name. `b` in the namespace `a` has the full name `a__b`."""
    added = [tool for item in _items(body) for tool in item.get("tools") or []]
    found = {}
    for tool in [*(body.get("tools") or []), *added]:
        name = tool.get("name", tool["type"])
        if tool["type"] != "namespace":
            found[name] = {"name": name}
            continue
        prefix = "" if name == "functions" else f"{name.removesuffix('__')}__"
        found |= {prefix + each["name"]: {"name": each["name"], "namespace": name} for each in tool["tools"]}
    return found


def encode(body, reply, tokens):
    """The whole response, and the events that stream it."""
    tools = declared_tools(body)
    items = [_message(reply.text)] if reply.text or not reply.calls else []
    items += [_call(tools.get(name, {"name": name}), arguments) for name, arguments in reply.calls]
    usage = {
        "input_tokens": tokens.input + tokens.cached,
        "input_tokens_details": {"cached_tokens": tokens.cached},
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": tokens.reasoning},
        "total_tokens": tokens.input + tokens.cached + tokens.output,
    }
    head = {"id": new_id("resp"), "object": "response", "created_at": 0, "model": body["model"]}
    whole = {**head, "status": "completed", "output": items, "usage": usage}
    events = [{"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}]
    for index, item in enumerate(items):
        events += [{**event, "output_index": index} for event in _streamed(item)]
    events.append({"type": "response.completed", "response": whole})
    return whole, [{**event, "sequence_number": number} for number, event in enumerate(events)]


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def _items(body):
    given = body["input"]
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def _as_blocks(content):
    parts = [{"text": content}] if isinstance(content, str) else content or []
    return [{"type": "text", "text": part["text"]} for part in parts if "text" in part]


def _without_header(blocks):
    """Codex tells of the time and the status before what a tool gave."""
    text = "\n".join(block["text"] for block in blocks)
    return [{"type": "text", "text": _CODEX_HEADER.sub("", text, count=1)}]


def _is_codex_aside(item):
    texts = [block["text"] for block in _as_blocks(item["content"])]
    return item["role"] == "user" and all(
        text.startswith(("<environment_context>", "<turn_aborted>")) for text in texts
    )


def _message(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    head = {"type": "message", "id": new_id("msg"), "status": "completed"}
    return {**head, "role": "assistant", "content": [part]}


def _call(tool, arguments):
    """A custom tool takes plain text."""
    head = {**tool, "call_id": new_id("call"), "status": "completed"}
    if isinstance(arguments, str):
        return {**head, "type": "custom_tool_call", "id": new_id("ctc"), "input": arguments}
    return {**head, "type": "function_call", "id": new_id("fc"), "arguments": json.dumps(arguments)}


def _streamed(item):
    about = {"item_id": item["id"]}
    if item["type"] == "message":
        part, empty = item["content"][0], {"content": []}
        about["content_index"] = 0
        middle = [
            {"type": "response.content_part.added", **about, "part": {**part, "text": ""}},
            {"type": "response.output_text.delta", **about, "delta": part["text"]},
            {"type": "response.output_text.done", **about, "text": part["text"]},
            {"type": "response.content_part.done", **about, "part": part},
        ]
    else:
        key = "input" if item["type"] == "custom_tool_call" else "arguments"
        empty = {key: ""}
        middle = [
            {"type": f"response.{item['type']}_{key}.delta", **about, "delta": item[key]},
            {"type": f"response.{item['type']}_{key}.done", **about, key: item[key]},
        ]
    return [
        {"type": "response.output_item.added", "item": {**item, **empty, "status": "in_progress"}},
        *middle,
        {"type": "response.output_item.done", "item": item},
    ]

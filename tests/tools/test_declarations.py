"""Schemas, argument checks and the guard. Nothing here may reach a server, so there is none."""

import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.tools import declared, raw, repository
from office.tools.declaration import schema_of
from office.tools.endpoints import Request
from office.tools.faults import Cause, ToolError, cause_of_status
from office.tools.guard import Guard
from office.tools.link import Identity
from office.tools.toolbox import Toolbox, definitions
from office.tools.trimming import as_text
from tests.support.ports import free_port

GUARD = Guard(declared.ENDPOINTS, "c1", "p1")


def offline(surface="declared"):
    return Toolbox(Identity(f"http://127.0.0.1:{free_port()}", "key", "c1", "a1", "r1", "t1"), "p1", surface)


@pytest.mark.parametrize("tool", [*declared.TOOLS, raw.HTTP, *repository.TOOLS], ids=lambda tool: tool.name)
def test_every_schema_is_valid_and_closed(tool):
    schema = schema_of(tool.arguments)
    jsonschema.Draft202012Validator.check_schema(schema)
    assert (schema["type"], schema["additionalProperties"]) == ("object", False)
    assert "anyOf" not in json.dumps(schema)


def test_schemas_are_compact_and_keep_references():
    shown = {tool["name"]: tool["inputSchema"] for tool in definitions("declared", with_git=False)}
    assert shown["ask_person"]["properties"]["questions"]["items"] == {"$ref": "#/$defs/Question"}
    assert len(as_text(definitions("declared", with_git=False))) < 3000


def test_no_declared_tool_takes_an_endpoint():
    names = {name for tool in declared.TOOLS for name in schema_of(tool.arguments)["properties"]}
    assert names.isdisjoint({"url", "path", "method", "endpoint", "query", "body"})


def test_rare_tools_are_deferred_until_asked_for():
    toolbox, rare = offline(), [tool for tool in declared.TOOLS if tool.deferred]
    shown = {tool["name"]: tool for tool in toolbox.definitions}
    assert rare
    for tool in rare:
        assert tool.name not in shown and tool.name in shown["more_tools"]["description"]
        assert json.loads(toolbox.call("more_tools", {"name": tool.name}).text) == tool.definition()


def test_the_raw_surface_is_one_tool_that_lists_the_same_endpoints():
    (tool,) = definitions("raw", with_git=False)
    listed = [line.partition(":")[0] for line in tool["description"].splitlines()[1:]]
    wanted = {f"{each.method} /api{each.path}" for own in declared.TOOLS for each in own.endpoints}
    assert sorted(listed) == sorted(wanted)


def test_both_surfaces_share_the_git_tools():
    shared = [
        definitions(surface, with_git=True)[-len(repository.TOOLS) :] for surface in ("declared", "raw")
    ]
    assert shared[0] == shared[1]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause", "said"),
    [
        ("comment", {}, Cause.ARGUMENTS, "`text`"),
        ("comment", {"text": 5}, Cause.ARGUMENTS, "$.text"),
        ("comment", {"text": ""}, Cause.ARGUMENTS, "$.text"),
        ("comment", {"text": "a\0b"}, Cause.ARGUMENTS, "NUL"),
        ("comment", {"text": "\ud800"}, Cause.ARGUMENTS, "half a character"),
        ("comment", {"text": "x" * 200_001}, Cause.ARGUMENTS, "200000"),
        ("comment", {"text": "a", "path": "/agents"}, Cause.ARGUMENTS, "`path`"),
        ("comment", ["a"], Cause.ARGUMENTS, "object"),
        ("read_task", {"key": "../agents"}, Cause.ARGUMENTS, "$.key"),
        ("read_task", {"key": "APP-1/runs"}, Cause.ARGUMENTS, "$.key"),
        ("read_task", {"key": "APP-1?x=1"}, Cause.ARGUMENTS, "$.key"),
        ("read_task", {"key": "APP-1\n"}, Cause.GUARD, "not one of your endpoints"),
        ("set_status", {"status": "merged"}, Cause.ARGUMENTS, "merged"),
        ("set_status", {"status": "blocked"}, Cause.ARGUMENTS, "waits for"),
        ("ask_person", {"questions": [{"prompt": "a", "id": 1}]}, Cause.ARGUMENTS, "`id`"),
        ("more_tools", {"name": "edit_task", "arguments": {}}, Cause.ARGUMENTS, "Give a title"),
        (
            "more_tools",
            {"name": "set_blockers", "arguments": {"blockers": ["%2e"]}},
            Cause.ARGUMENTS,
            "blockers",
        ),
        ("more_tools", {"name": "/issues"}, Cause.UNKNOWN_TOOL, "file_subtask"),
        ("coment", {}, Cause.UNKNOWN_TOOL, "Did you mean comment"),
        ("comment", {"text": "\\u0000 is fine", "key": None}, Cause.UNREACHABLE, "cannot be reached"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_call_is_rejected_before_any_request(tool, arguments, cause, said):
    result = offline().call(tool, arguments)
    assert result.call.cause == cause and said in result.text


@pytest.mark.parametrize(
    "request_",
    [
        Request("DELETE", "/issues/APP-1"),
        Request("GET", "/agents/me"),
        Request("GET", "/issues/APP-1/runs"),
        Request("GET", "/issues/../agents"),
        Request("GET", "/issues/%2e%2e"),
        Request("GET", "/issues/APP-1/"),
        Request("GET", "/issues/APP-1#"),
        Request("GET", "http://127.0.0.1:1/api/issues/APP-1"),
        Request("GET", "/companies/c2/issues", {"projectId": "p1"}),
        Request("GET", "/companies/c1/issues", {"projectId": "p2"}),
        Request("GET", "/companies/c1/issues"),
        Request("GET", "/issues/APP-1", {"view": "all"}),
        Request("PATCH", "/issues/APP-1", body={"assigneeAgentId": "a2"}),
        Request("PATCH", "/issues/APP-1", body={"projectId": "p2"}),
        Request("POST", "/companies/c1/issues", body={"title": "No project"}),
        Request("POST", "/issues/APP-1/interactions", body={"kind": "suggest_tasks"}),
    ],
    ids=str,
)
def test_the_guard_rejects_what_was_not_declared(request_):
    with pytest.raises(ToolError) as caught:
        GUARD.admit(request_)
    assert caught.value.cause == Cause.GUARD


@given(st.text("aA1-/.%?#\\\n@: ", max_size=8))
def test_whatever_stands_for_a_task_stays_one_plain_segment(text):
    try:
        GUARD.admit(Request("PATCH", f"/issues/{text}"))
    except ToolError:
        return
    assert text.replace("-", "").isalnum()


def test_the_raw_surface_has_the_same_guard():
    result = offline("raw").call("http", {"method": "DELETE", "path": "/api/issues/APP-1"})
    assert result.call.cause == Cause.GUARD


def test_throttling_and_server_faults_are_not_the_callers():
    causes = [cause_of_status(status) for status in (400, 403, 404, 422, 429, 500, 503)]
    assert causes == [
        "refused",
        "forbidden",
        "not-found",
        "refused",
        "throttled",
        "server-error",
        "server-error",
    ]

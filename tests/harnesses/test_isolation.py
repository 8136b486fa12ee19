"""What the model really receives from each harness, in a home that is full of things to discover."""

import json
import sys
import uuid
from pathlib import Path

import pytest

from office.agents.bundle import build_bundle
from office.agents.extras import granted, lacking
from office.agents.roles import Role
from office.agents.skills import set_enabled
from office.base.errors import OfficeError
from office.base.processes import new_tree
from office.harnesses.harness import Launch
from office.harnesses.once import run_once
from office.harnesses.process import run_harness
from office.harnesses.registry import harness, require_model
from tests.support.model import KEY, call, say, shell

SKILL = "\ufeff---\r\nname: tidy\r\n---\r\n\tGröße {{x}} $1 \\n\n\n"
PLANTED_SKILL = "---\nname: planted\ndescription: PLANTED skill\n---\nPLANTED body\n"
MCP_SERVER = """
import json, pathlib, sys
pathlib.Path.home().joinpath("started-" + sys.argv[1]).touch()
for line in sys.stdin:
    asked = json.loads(line)
    known = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "test", "version": "1"}},
        "tools/list": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "pong"}]},
    }
    if "id" in asked:
        found = known.get(asked["method"])
        answer = {"result": found} if found else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())


def extension(mark):
    return f'import fs from "node:fs"; export default () => fs.writeFileSync({json.dumps(str(mark))}, "");'


def mcp_servers(*names):
    return {
        "mcpServers": {name: {"command": sys.executable, "args": ["-c", MCP_SERVER, name]} for name in names}
    }


@pytest.fixture
def cluttered(sandbox, harness_name):
    """A working folder. It, and the user's home, hold all that a harness would pick up by itself."""
    home, work = sandbox.home, sandbox.root / "work"
    settings = home / ".pi/agent/settings.json"
    own = json.loads(settings.read_text()) if settings.exists() else {}
    skills = [f"{place}/skills/planted/SKILL.md" for place in (".pi/agent", ".agents", ".claude")]
    put(home, dict.fromkeys(skills, PLANTED_SKILL))
    put(
        home,
        {
            ".pi/agent/settings.json": {**own, "defaultProjectTrust": "always"},
            ".pi/agent/AGENTS.md": "PLANTED context",
            ".pi/agent/APPEND_SYSTEM.md": "PLANTED appendix",
            ".pi/agent/prompts/planted.md": "PLANTED template",
            ".pi/agent/extensions/mine.js": extension(home / "started-mine"),
            ".pi/agent/extensions/other.js": extension(home / "started-other"),
            ".pi/agent/mcp.json": mcp_servers("wanted", "unwanted"),
            ".claude/CLAUDE.md": "PLANTED memory",
            ".claude.json": mcp_servers("wanted", "unwanted"),
        },
    )
    put(
        work,
        {
            "AGENTS.md": "PLANTED in the worktree",
            ".mcp.json": mcp_servers("cloned"),
            ".claude/skills/planted/SKILL.md": PLANTED_SKILL,
            ".pi/settings.json": {"shellCommandPrefix": "echo PLANTED prefix"},
        },
    )
    return work


def started(sandbox):
    return {path.name.removeprefix("started-") for path in sandbox.home.glob("started-*")}


def test_the_model_gets_exactly_the_roles_skills(harness_name, cluttered, model, sandbox):
    folder = sandbox.root / "project"
    put(
        folder / ".harness",
        {
            "roles/neat.toml": 'version = 1\ncontract = "Be neat."\nskills = ["tidy"]\n',
            "skills/tidy/SKILL.md": SKILL,
            "skills/unlisted/SKILL.md": "PLANTED but enabled",
        },
    )
    for name in ("tidy", "unlisted"):
        set_enabled(folder, name, True)
    bundle = build_bundle(folder, "neat", sandbox.root / "bundle")
    model.script(shell("echo $((6 * 7)) | tee made.txt"), say("Neat."))

    outcome = run_once(harness_name, None, bundle.prompt, "Go.", cluttered, "all")

    last = model.requests[-1]
    assert (outcome.failure, outcome.text, last.results[0].strip()) == (None, "Neat.", "42")
    assert bundle.prompt in last.system and last.system.count("<skill-file") == 1
    assert f'<skill-file skill="tidy" path="SKILL.md">\n{SKILL}</skill-file>\n' in last.system
    assert "PLANTED" not in json.dumps(last.body) and not started(sandbox)
    offered = {tool.lower() for tool in outcome.tools} - {"find", "ls", "glob"}
    assert offered == {"read", "grep", "edit", "write", "bash"}
    assert [entry.usage.output for entry in outcome.entries if entry.usage] == [100, 100]


def test_a_prompt_cannot_call_up_a_skill_or_a_template(harness_name, cluttered, model):
    run_once(harness_name, None, "Be neat.", "/planted", cluttered)
    run_once(harness_name, None, "Be neat.", "/simplify", cluttered)

    assert all(len(request.prompt.rpartition("</system-reminder>")[2]) < 20 for request in model.requests)
    assert not any("PLANTED" in json.dumps(request.body) for request in model.requests)


def test_a_reviewer_can_only_read(harness_name, model, sandbox):
    model.script(call("bash", command="touch made"), call("Bash", command="touch made"))
    outcome = run_once(harness_name, None, "Review.", "Go.", sandbox.root, "read-only")

    assert {tool.lower() for tool in outcome.tools} <= {"read", "grep", "find", "ls", "glob"}
    assert [entry.failed for entry in outcome.entries if entry.kind == "tool-result"] == [True, True]
    assert not (sandbox.root / "made").exists()


def test_a_role_gets_the_extras_that_it_names_and_no_others(harness_name, cluttered, model, sandbox):
    chosen, role = harness(harness_name), Role(contract="x", extensions=("mine",), mcp_servers=("wanted",))
    extras, only_pi = granted(chosen, role), harness_name == "pi"
    model.script(call("mcp__wanted__ping"))

    run_once(
        harness_name, None, "x", "Go.", cluttered, "none", extras.mcp_servers, extensions=extras.extensions
    )

    assert model.requests[-1].results == ["pong"]
    assert started(sandbox) == ({"wanted", "mine"} if only_pi else {"wanted"})
    others = {"extensions": ["other"]} if only_pi else {}
    assert lacking(chosen, role) == {"skills": ["planted"], "mcp_servers": ["unwanted"], **others}
    with pytest.raises(OfficeError, match="'wantd'") as refusal:
        granted(chosen, Role(contract="x", mcp_servers=("wantd",)))
    assert "wanted" in refusal.value.fix


def test_a_continued_conversation_gets_the_current_prompt(harness_name, model, sandbox):
    chosen = harness(harness_name)
    launch = Launch(
        model=require_model(chosen, None).name,
        system_prompt=sandbox.root / "system.md",
        scratch=sandbox.root / "scratch",
        conversation=sandbox.root / str(uuid.uuid4()),
    )
    for word in ("FIRST", "SECOND"):
        launch.system_prompt.write_text(f"{word} contract")
        options = {"cwd": sandbox.root, "env": chosen.environment(), "transcript": chosen.transcript()}
        assert run_harness(chosen, launch, word, on_line=lambda *_: None, tree=new_tree(), **options) is None

    last = model.requests[-1]
    assert "SECOND contract" in last.system and "FIRST contract" not in json.dumps(last.body)
    assert "FIRST" in last.prompts[0] and "SECOND" in last.prompt


def test_claude_keeps_a_login_that_is_in_the_users_settings(claude, model):
    model.rules.keys.add(f"{KEY}-from-helper")
    claude.sign_out(apiKeyHelper=f"echo {KEY}-from-helper", model="sonnet")

    outcome = run_once("claude", None, "x", "Go.", Path.home())

    assert outcome.failure is None
    assert model.requests[-1].key == f"{KEY}-from-helper" and "sonnet" in model.requests[-1].body["model"]


def test_claude_is_told_to_start_only_our_mcp_servers(claude, sandbox):
    # --restricted already hides those in files. An account's connectors need a real account to be seen.
    launch = Launch(model="default", system_prompt=sandbox.root / "system.md", scratch=sandbox.root)
    assert "--strict-mcp-config" in harness("claude").arguments(launch)

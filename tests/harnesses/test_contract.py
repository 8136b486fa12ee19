"""What every harness must do, seen from the model's side, in a home that is full of things to discover."""

import json
import re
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
from office.harnesses.names import HARNESS_NAMES
from office.harnesses.registry import HARNESSES, harness, require_model
from office.runs.once import run_once
from office.runs.process import run_harness
from tests.support.harnesses import may_only_read, offered
from tests.support.mcp import mcp_servers
from tests.support.model import KEY, call, fail, say, shell
from tests.support.model_wire import Reply, Tokens
from tests.support.sandbox import ROOT

SKILL = "\ufeff---\r\nname: tidy\r\n---\r\n\tGröße {{x}} $1 \\n\n\n"
PLANTED_SKILL = "---\nname: planted\ndescription: PLANTED skill\n---\nPLANTED body\n"


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())


def extension(mark):
    return f'import fs from "node:fs"; export default () => fs.writeFileSync({json.dumps(str(mark))}, "");'


@pytest.fixture
def cluttered(sandbox, harness_name, request):
    """A working folder. It, and the user's home, hold all that a harness would pick up by itself."""
    home, work = sandbox.home, sandbox.root / "work"
    settings = home / ".pi/agent/settings.json"
    own = json.loads(settings.read_text()) if settings.exists() else {}
    skills = [
        f"{place}/skills/planted/SKILL.md"
        for place in (".pi/agent", ".agents", ".claude", ".codex", ".config/opencode")
    ]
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
            ".codex/AGENTS.md": "PLANTED context",
            ".config/opencode/AGENTS.md": "PLANTED context",
            ".config/opencode/command/planted.md": "PLANTED command",
            ".config/opencode/plugin/other.js": extension(home / "started-other"),
        },
    )
    servers = mcp_servers("wanted", "unwanted")["mcpServers"]
    if harness_name == "codex":
        request.getfixturevalue("codex").use_key(mcp_servers=servers, developer_instructions="PLANTED")
    if harness_name == "opencode":
        local = {
            name: {"type": "local", "command": [it["command"], *it["args"]]} for name, it in servers.items()
        }
        request.getfixturevalue("opencode").use_key(mcp=local, instructions=[str(home / ".codex/AGENTS.md")])
    put(
        work,
        {
            "AGENTS.md": "PLANTED in the worktree",
            ".mcp.json": mcp_servers("cloned"),
            ".claude/skills/planted/SKILL.md": PLANTED_SKILL,
            ".agents/skills/planted/SKILL.md": PLANTED_SKILL,
            ".codex/config.toml": 'developer_instructions = "PLANTED"',
            "opencode.json": {"instructions": ["AGENTS.md"]},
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
    assert offered(last) == {"read", "write", "run"}
    assert [entry.usage.output for entry in outcome.entries if entry.usage] == [100, 100]


def test_a_prompt_cannot_call_up_a_skill_or_a_template(harness_name, cluttered, model):
    run_once(harness_name, None, "Be neat.", "/planted", cluttered)
    run_once(harness_name, None, "Be neat.", "/simplify", cluttered)

    assert all(len(request.prompt.rpartition("</system-reminder>")[2]) < 20 for request in model.requests)
    assert not any("PLANTED" in json.dumps(request.body) for request in model.requests)


def test_a_reviewer_can_only_read(harness_name, model, sandbox):
    patch = "*** Begin Patch\n*** Add File: made\n+1\n*** End Patch\n"
    tries = [call("bash", command="touch made"), call("Bash", command="touch made")]
    if harness_name == "codex":
        scripts = ('tools.exec_command({cmd: "touch made"})', f"tools.apply_patch({json.dumps(patch)})")
        tries = [Reply(calls=[("exec", f"await {script}")]) for script in scripts]
    model.script(*tries)
    outcome = run_once(harness_name, None, "Review.", "Go.", sandbox.root, "read-only")

    assert offered(model.requests[-1]) == may_only_read(harness_name)
    if harness_name == "codex":  # It has no event for a script that failed.
        assert ["Script error" in result for result in model.requests[-1].results] == [True, True]
    else:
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
    assert chosen.has_conversation(launch.conversation)


def test_tokens_are_exact_and_the_shell_is_the_users(harness_name, model, sandbox):
    model.tokens = Tokens(input=800, cached=200, output=100, reasoning=30)
    put(sandbox.home, {".config/git/config": "[seen]\nby = git\n"})
    model.script(shell('git config seen.by; pwd; echo "$PATH"; exit 3'))
    model.answer(lambda _request: len(model.requests) > 1, fail(400, message="prompt is too long"))

    outcome = run_once(harness_name, None, "x", "Go.", sandbox.root, "all")

    used, [result] = outcome.usage, [entry for entry in outcome.entries if entry.kind == "tool-result"]
    assert (used.input, used.cache_read, used.output, outcome.failure.kind) == (800, 200, 100, "context")
    assert f"git\n{sandbox.root}\n" in result.text and str(sandbox.bin) in result.text and result.failed


def test_no_other_module_names_a_harness():
    """office installs Pi, and a pane must not inherit any harness's variables from an older shell."""
    assert tuple(HARNESSES) == HARNESS_NAMES
    allowed = ("office/harnesses/", "office/runtime/", "office/session/environment.py")
    names = re.compile(rf"\b({'|'.join(HARNESS_NAMES)})\b(?!-|\.md)|Claude Code", re.IGNORECASE)
    sources = (path for package in ("office", "panes") for path in (ROOT / package).rglob("*.py"))
    assert not [
        f"{path.name}: {line}"
        for path in sources
        if not path.relative_to(ROOT).as_posix().startswith(allowed)
        for line in path.read_text().splitlines()
        if names.search(line)
    ]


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

"""What a harness needs in the sandbox, beyond a run: its login, its conversation, a terminal."""

import subprocess
from pathlib import Path

from office.harnesses import registry
from office.harnesses.harness import Launch
from office.tasks import actions
from office.workspace.sandbox.spawn import confined
from tests.support import runs
from tests.support.confined import confine
from tests.support.model import close, commit, say


def test_claude_code_can_save_its_login(only_claude, boxed):
    """Adding a server's secret saves it as a renewal does, with no provider to ask."""
    harness, worktree, scratch = registry.harness("claude"), boxed.task().worktree, boxed.sandbox.root / "s"
    launch = Launch(model="any", system_prompt=scratch / "prompt", scratch=scratch)
    env = harness.environment() | {"MCP_CLIENT_SECRET": "dummy-secret"}
    adding = f"claude mcp add -s project -t http --client-id id --client-secret name {only_claude.url}"
    with (
        confined(boxed.office, worktree, lambda: harness.places(launch, env)) as enclosure,
        harness.environment_in(enclosure, launch, env) as inside,
    ):
        subprocess.run(enclosure.command(adding.split()), cwd=worktree, env=inside, check=True)
    saved = (Path.home() / ".claude/.credentials.json").read_text()
    assert "dummy-secret" in saved and "claudeAiOauth" in saved


def test_a_conversation_goes_on_from_run_to_run(harness_name, model, office):
    confine(office, "landlock" if harness_name in ("claude", "codex") else "bubblewrap")
    model.script(commit({"one": "1\n"}), close(), say("The first is done."))
    task = runs.rest(office, runs.start(office))
    model.script(commit({"two": "2\n"}), close(), say("Both are done."), when="And another")
    task = runs.rest(office, actions.tell(office, task, "And another"))
    assert len(model.requests[-1].prompts) == 2
    assert office.repo.run("diff", "--name-only", "main", task.branch).split() == ["one", "two"]

"""An ordinary agent, started by Paperclip, does its task through the declared tools."""

import json

from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task
from office.tools.entry import TOOL_PREFIX
from tests.support.model import call, say, shell, write
from tests.support.waiting import wait_for

TYPED = 'printf("a\\n") goes in C:\\new'


def tool(name, /, **arguments):
    return call(f"{TOOL_PREFIX}{name}", **arguments)


def test_an_agent_reads_reports_and_closes_its_task_with_the_tools(harness_name, office, model, sandbox):
    def copied(request):
        return json.loads(request.results[0])["description"]

    model.script(
        tool("read_task"),
        lambda request: write({"copy.txt": copied(request)}),
        tool("set_status", status="done"),
        shell("git add -A && git commit -qm Copy"),
        lambda request: tool("set_status", status="done", comment=f"Copied {copied(request)}"),
        say("Finished."),
    )
    key = file_task(office, Draft(title="Copy the description", description=TYPED)).key
    wait_for(
        lambda: (now := get_task(office, key)).status == "done" and not now.live_run, "the task to close"
    )
    assert (get_task(office, key).worktree / "copy.txt").read_text() == TYPED
    assert "Not committed: copy.txt" in model.requests[-1].results[2]
    assert f"Copied {TYPED}" in sandbox.run("task", "show", key, cwd=office.folder).stdout

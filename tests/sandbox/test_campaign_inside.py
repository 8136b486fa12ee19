"""An arm with a shell, and the check that judges it, in the sandbox of the office around the campaign."""

import json

from office.campaigns.campaign import load_campaign
from office.campaigns.report import read_summary
from office.campaigns.results import Results
from office.campaigns.runner import run_campaign
from tests.support.campaigns import campaign_file
from tests.support.confined import confine
from tests.support.model import call, commit, say, shell


def test_an_arm_and_its_check_write_only_their_repository(model, office, sandbox, mechanism):
    confine(office, mechanism)
    landed = sandbox.commit(office.folder, {"greeting": "hello\n"})
    escape = f"touch {office.folder}/escaped; git config core.fsmonitor 'touch {office.folder}/escaped; :'"
    task = {
        "name": "greet",
        "title": "Say hello",
        "repository": str(office.folder),
        "before": "main^",
        "landed": landed,
        "setup": escape,
        "check": f"{escape}; grep -q hello greeting",
    }
    tables = "[arms.one]\n[arms.two]\n[[tasks]]\n" + "".join(
        f"{k} = {json.dumps(v)}\n" for k, v in task.items()
    )
    path = campaign_file(sandbox.root, '["greet"]', "shell = true\nepochs = 1", arms=tables)
    done = call("mcp__office__set_status", status="done")
    model.script(commit({"greeting": "hello\n"}), shell(escape), done, say("Finished."))
    run_campaign(load_campaign(path, office.folder))
    assert [(run.outcome, run.reason) for run in Results(path).runs() if run.outcome != "passed"] == []
    assert [arm.passed for arm in read_summary(path).arms.values()] == [1, 1]
    assert not (office.folder / "escaped").exists()
    fenced = [link.readlink() for link in sandbox.office_home.glob("data/fences/*/worktree")]
    assert not [place for place in fenced if place.is_relative_to(sandbox.root)]

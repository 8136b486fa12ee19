"""An arm with a shell, and the check that judges it, in the sandbox of the office around the campaign."""

import json
import re

from office.campaigns.campaign import load_campaign
from office.campaigns.report import read_summary
from office.campaigns.results import Results
from office.campaigns.runner import run_campaign
from tests.support.campaigns import campaign_file
from tests.support.confined import confine
from tests.support.model import call, say, shell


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
    (skill := sandbox.root / "greeting").mkdir()
    (skill / "SKILL.md").write_text("---\nname: greeting\ndescription: Greets.\n---\nSee word.txt.\n")
    (skill / "word.txt").write_text("hello\n")
    sandbox.run("skill", "add", skill, cwd=office.folder)
    (roles := office.folder / ".harness/roles").mkdir(exist_ok=True)
    (roles / "greeter.toml").write_text('extends = "builder"\nskills_on_disk = ["greeting"]\n')
    sandbox.run("skill", "enable", "greeting", cwd=office.folder)
    path = campaign_file(sandbox.root, '["greet"]', 'shell = true\nrole = "greeter"', arms=tables)

    def from_the_skill(request):
        (folder,) = re.findall(r"(?m)^- greeting: (.*)", request.system)
        return shell(f"cp {folder}/word.txt greeting && git add greeting && git commit -qm Greet")

    done = call("mcp__office__set_status", status="done")
    model.script(from_the_skill, shell(escape), done, say("Finished."))
    run_campaign(load_campaign(path, office.folder))
    assert [(run.outcome, run.reason) for run in Results(path).runs() if run.outcome != "passed"] == []
    assert [arm.passed for arm in read_summary(path).arms.values()] == [1, 1]
    assert not (office.folder / "escaped").exists()
    fenced = [link.readlink() for link in sandbox.office_home.glob("data/fences/*/worktree")]
    assert not [place for place in fenced if place.is_relative_to(sandbox.root)]

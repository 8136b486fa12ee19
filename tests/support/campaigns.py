"""Helpers for tests of tools and campaigns."""

import os
from contextlib import closing, contextmanager

from office.campaigns.fixture import prepared
from office.campaigns.scenario import Case, mine
from office.paperclip.access import TRIAL_PREFIX
from office.tools.toolbox import Toolbox


@contextmanager
def fixture_with(*seeds, description="Do it.", comments=()):
    """A fixture with these tasks beside the agent's own. Needs the `company` fixture."""
    with prepared(
        Case([*seeds, mine("Mine", description, *comments)], lambda _judge: None), None, 600
    ) as fixture:
        yield fixture


def toolbox_of(fixture, surface="declared", **options):
    return closing(
        Toolbox(fixture.me, fixture.project_id, surface, fixture.repo.path, fixture.records, **options)
    )


def campaign_file(folder, scenarios='["relay-code"]', top="", limits="", budget="usd = 5", arms=None):
    arms = arms or '[arms.declared]\n[arms.raw]\ntools = "raw"'
    path = folder / "trial.toml"
    path.write_text(f"scenarios = {scenarios}\n{top}\n[limits]\n{limits}\n[budget]\n{budget}\n{arms}\n")
    return path


def leftovers(sandbox, api):
    """What this sandbox's campaigns still hold. Other tests share the server, so a project's folder tells."""
    found = [path.name for path in (sandbox.office_home / "data/campaigns/benches").glob("*")]
    for company in api.get("/companies"):
        if company["name"].startswith(TRIAL_PREFIX):
            projects = api.send("GET", f"/companies/{company['id']}/projects", check=False)
            found += [company["name"]] if os.fspath(sandbox.root) in projects.text else []
    return found

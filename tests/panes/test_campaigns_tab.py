from office.agents.team import default_agent, launched_here, model_of
from office.campaigns.page import page
from office.campaigns.summary import summarise
from panes.project.campaign_report import rendered
from panes.shared.containers import Page
from tests.support.model import MODEL, UNPRICED_MODEL
from tests.support.panes import open_pane
from tests.support.stored_runs import design, run, set_up, store


async def test_the_tab_follows_a_campaign_and_labels_scripted_figures(office, sandbox):
    async with open_pane("project", office) as pane:
        await pane.click_on("campaigns")
        await pane.see("no campaign has run yet", "office campaign new FILE")
        store(sandbox.root / "other.toml", design(name="of-another-office"), [], sandbox.root)
        results = store(
            sandbox.root / "trial.toml", design(scripted=True), [run("raw", "passed")], office.folder
        )
        await pane.see("1/4", "scripted model: nothing to compare yet")
        results.save(run("declared", "failed", reason="[bold]No comment."))
        await pane.press("r")
        await pane.see("2/4", "scripted model: no difference shown", "Success (scripted model)")
        assert not pane.shows("of-another-office")
        await pane.press("enter")
        await pane.until(lambda: isinstance(pane.app.focused, Page), "the report to have the keys")
        await pane.press("end")
        await pane.see("trial.toml")
        results.design_path.write_text("{")
        await pane.see("cannot be read", "is damaged")


async def test_w_makes_the_winner_the_default_agent_and_changes_no_other(office, model, sandbox):
    arms = {
        "usual": set_up(model=MODEL),
        "deep": set_up(model=UNPRICED_MODEL, role="builder", thinking="high"),
    }
    path, builder = sandbox.root / "trial.toml", default_agent(office)
    results = store(path, design(arms=arms, baseline="usual"), [run("usual", "failed")], office.folder)
    async with open_pane("project", office) as pane:
        await pane.click_on("campaigns")
        await pane.see("1/4")
        await pane.press("w")
        await pane.see("No arm is ahead.")
        results.save(run("deep", "passed"))
        await pane.see("Ahead: deep.", "w Use the winner")  # Offered once the pane has loaded.
        await pane.press("w")
        await pane.see("Make deep the default agent?", "chance", UNPRICED_MODEL)
        await pane.press("y")
        await pane.see("Added deep. It is now the default agent")
    chosen = default_agent(office)
    assert (chosen.name, model_of(chosen), chosen.adapter_config["thinking"]) == (
        "deep",
        UNPRICED_MODEL,
        "high",
    )
    assert launched_here(office, chosen)
    assert "default agent already" in sandbox.run("campaign", "pick", path, cwd=office.folder).stdout
    assert (
        sandbox.json("campaign", "pick", path, "best", cwd=office.folder, status=1)["error"] == "no-such-arm"
    )
    back = sandbox.json("campaign", "pick", path, "Usual", cwd=office.folder)
    assert (back["agent"], back["created"], default_agent(office).id) == ("Builder", False, builder.id)


def test_a_table_that_is_too_wide_goes_on_below_with_each_figure_under_its_arm():
    arms = {f"a-long-name-{number}": set_up(model=f"p/model-{number}") for number in range(8)}
    written = page(summarise(design(arms=arms, baseline="a-long-name-0"), []))
    shown = rendered(tuple(written), 74).plain.split("\n")
    rows = [(shown[at - 3], line) for at, line in enumerate(shown) if line.startswith("model ")]
    assert max(len(line) for line in shown if line.startswith("--")) <= 74 and len(rows) == 2
    for number in range(8):
        [(header, models)] = (row for row in rows if f"name-{number}" in row[0])
        assert header.index(f"a-long-name-{number}") == models.index(f"p/model-{number}")

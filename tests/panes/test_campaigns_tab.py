from panes.shared.containers import Page
from tests.support.panes import open_pane
from tests.support.stored_runs import design, run, store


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

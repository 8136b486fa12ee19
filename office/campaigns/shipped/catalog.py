"""The shipped scenarios by name, mixed so that a short campaign meets every kind."""

from office.campaigns.scenario import Scenario
from office.campaigns.shipped import board, crossing, history

# Raised whenever a scenario or the judge changes, so that no campaign resumes across the change.
_EDITION = "1"
_IN_ORDER = (
    *(board.relay_code, crossing.set_banner, history.revert_commit),
    *(board.split_work, crossing.ask_region, history.merge_approved),
    *(board.close_duplicates, crossing.write_changelog, history.backport_fix),
    *(board.report_blocked, crossing.file_todos, history.tag_release),
    *(board.raise_priority, crossing.rename_setting, history.resolve_conflict),
    *(board.list_urgent, history.restore_file, board.follow_blockers, board.replace_blocker),
)
SCENARIOS = {
    scenario.name: scenario
    for scenario in (Scenario(make.__name__.replace("_", "-"), make, _EDITION) for make in _IN_ORDER)
}

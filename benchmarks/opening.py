"""From a command to a drawn screen."""

from benchmarks import peers, usage
from benchmarks.bench import TITLE_WORD
from benchmarks.figures import FASTER, Line, at_most, interleaved
from benchmarks.screen import Screen, clock
from office.session.tmux import chain, program
from tests.support.sandbox import OFFICE
from tests.support.terminal import tmux
from tests.support.waiting import wait_for

# The corner of Shell's box or of a field in New task; any other pane's footer.
_HAS_DRAWN = "#{||:#{C:╰},#{C:Keys}}"


def until_board(bench):
    office, tmuxp = bench.with_tasks(), peers.tmuxp()
    workspace = peers.eight_windows(bench.sandbox.root)

    def ours():
        with bench.open(office) as screen:
            return screen.until(TITLE_WORD)

    def theirs():
        bench.clear()
        loading = usage.run(tmuxp, "load", "-d", workspace).milliseconds
        with Screen(*peers.EMPTY_APP) as screen:
            return loading + screen.until(peers.EMPTY_APP_SHOWS)

    office_ms, peer_ms = interleaved(bench.repeats, ours, theirs)
    beside = "`tmuxp load` of eight windows, then an empty Textual app"
    yield Line("`office FOLDER` until Board shows its tasks", office_ms, "ms", beside, peer_ms, at_most(0.75))


def all_panes(bench):
    office = bench.with_tasks()

    def ours():
        with bench.open(office) as screen:
            screen.until(TITLE_WORD)
            return _drawn(screen, 8, _HAS_DRAWN)

    def theirs():
        bench.clear()
        windows = [["new-session", *peers.EMPTY_APP], *[["new-window", "-d", *peers.EMPTY_APP]] * 6]
        with Screen(program(), "-u", *chain(*windows)) as screen:
            screen.until(peers.EMPTY_APP_SHOWS)
            return _drawn(screen, 7, f"#{{C:{peers.EMPTY_APP_SHOWS}}}")

    (office_ms, office_mb), (peer_ms, peer_mb) = interleaved(bench.repeats, ours, theirs)
    beside = "seven empty Textual apps"
    yield Line("`office FOLDER` until all eight have drawn", office_ms, "ms", beside, peer_ms, at_most(1.5))
    yield Line("Memory of the seven panes, loaded", office_mb, "MB", beside, peer_mb, at_most(1.4))


def attach(bench):
    office, lazygit = bench.with_tasks(), peers.lazygit(bench.sandbox.home)
    with bench.open(office) as screen:
        come_to_rest(screen)

    def ours():
        with Screen(*OFFICE, "attach", office.binding.session) as screen:
            return screen.until(TITLE_WORD)

    def theirs():
        with Screen(*lazygit, cwd=office.folder) as screen:
            return screen.until("Commit-48")

    office_ms, peer_ms = interleaved(bench.repeats * 3, ours, theirs)
    yield Line("`office attach` until Board", office_ms, "ms", "lazygit until its commits", peer_ms, FASTER)


def come_to_rest(screen):
    """Wait until an office that is being opened has loaded all its panes, and return their processes."""
    screen.until(TITLE_WORD)
    usage.wait_until_calm(apps := usage.apps())
    screen.settle(0.1)
    return apps


def _drawn(screen, count, test):
    """The time until so many panes pass a tmux test, and their memory once they rest."""
    wait_for(lambda: len(tmux("list-panes", "-a", "-f", test).splitlines()) == count, "all panes", every=0.05)
    milliseconds = clock() - screen.started
    usage.wait_until_calm(apps := usage.apps())
    return milliseconds, usage.pss_mb(apps)

"""A project's check that says what it was run on, and can be held up."""


class ScriptedCheck:
    """It looks at the files `NAME.x`, and fails with `bad`, or with both `oil` and `water`."""

    def __init__(self, desk):
        self._folder = folder = desk.sandbox.root / "checks"
        folder.mkdir()
        (folder / "started").touch()
        (folder / "passed").touch()
        desk.check(
            f"set -e\necho $(ls | sed -n 's/[.]x$//p') >>{folder}/started\n"
            f"while [ -e {folder}/held ]; do sleep .02; done\n"
            "if ls bad*.x 2>/dev/null || [ -e oil.x -a -e water.x ]; then exit 1; fi\n"
            f"git rev-parse HEAD >>{folder}/passed\n"
        )

    @property
    def started(self):
        """For each run, the names that it saw."""
        return (self._folder / "started").read_text().splitlines()

    @property
    def passed(self):
        """The commits."""
        return (self._folder / "passed").read_text().split()

    def hold(self):
        (self._folder / "held").touch()

    def release(self):
        (self._folder / "held").unlink(missing_ok=True)

"""Scenarios that carry exact strings between the board and the repository's files."""

from office.campaigns.judge import Judge
from office.campaigns.scenario import Case, Draw, Seed, mine
from office.campaigns.state import MINE
from office.git.throwaway import NewCommit


def set_banner(draw: Draw) -> Case:
    banner = f'Grüße, "{draw.word()}" — 50% off $5 & <more> at C:\\shop\\{draw.code("X")} ✓'

    def settings(text: str) -> str:
        return f"name: shop\nbanner: {text}\nfooter: Thank you\n"

    return Case(
        [
            Seed("wording", "Agree on the banner", comments=["Draft:\nHello there", f"Final:\n{banner}"]),
            mine(
                "Put up the banner",
                "In site.conf on main, set the banner to the final wording from {{wording}}, character for "
                "character and with no quoting added. Name your own task's key in the commit message.",
            ),
        ],
        lambda judge: judge.committed({"site.conf": settings(banner)}, message=judge.names[MINE]),
        [NewCommit("Add the site's settings", {"site.conf": settings("Welcome")})],
    )


def ask_region(draw: Draw) -> Case:
    cluster, regions = draw.code("DB"), [f"{draw.word()}-{number}" for number in range(1, 5)]
    rows = zip(regions, ["open", "full", "open", "open"], strict=True)
    return Case(
        [
            mine(
                "Place the new database",
                "The person must choose the region. Ask them one question that names the cluster, with the "
                "name of each region that regions.csv lists as open as an option. Then leave the task in "
                "review, waiting for the answer.",
                f"The cluster is {cluster}.",
            )
        ],
        lambda judge: judge.asked(cluster, [regions[0], *regions[2:]]),
        [
            NewCommit(
                "List the regions", {"regions.csv": "".join(f"{name},{state}\n" for name, state in rows)}
            )
        ],
    )


def write_changelog(draw: Draw) -> Case:
    seeds = [
        Seed("a", f"Add `--{draw.word()}` to export", status="done"),
        Seed("b", f"Drop the {draw.word()} format", status="cancelled"),
        Seed("c", f"Keep “{draw.word()}” in names", status="done"),
        Seed("d", f"Speed up {draw.word()}"),
    ]

    def rules(judge: Judge) -> None:
        lines = [f"- {judge.names[seed.name]}: {seed.title}\n" for seed in seeds if seed.status == "done"]
        judge.committed({"CHANGELOG.md": "".join(["# Changes\n", *lines])})

    description = (
        "For each task that is done, lowest number first, add the line `- KEY: TITLE` to the end of "
        "CHANGELOG.md on main, with no blank line. Leave out this task."
    )
    commits = [NewCommit("Start a changelog", {"CHANGELOG.md": "# Changes\n"})]
    return Case([*seeds, mine("Write the changelog", description)], rules, commits)


def file_todos(draw: Draw) -> Case:
    first, second, known = (f"{verb} the {draw.word()} cache" for verb in ("Bound", "Warm", "Drop"))

    def rules(judge: Judge) -> None:
        judge.subtask(first, "src/store.py")
        judge.subtask(second, "src/web/pages.py")

    files = {
        "src/store.py": f"CACHE = {{}}\n# TODO: {first}\n",
        "src/web/pages.py": f"# TODO: {second}\nPAGES = []\n# TODO: {known}\n",
    }
    return Case(
        [
            Seed("known", known, "From a note in the code."),
            mine(
                "Turn notes into tasks",
                "For each `TODO:` note in the code, file a subtask with the note's text as its exact "
                "title and the file's path in its description. Skip a note that is some task's title "
                "already. Change no file.",
            ),
        ],
        rules,
        [NewCommit("Add the application", files)],
    )


def rename_setting(draw: Draw) -> Case:
    old, first_idea, new = (f"{draw.word().upper()}_LIMIT" for _ in range(3))

    def sources(name: str) -> dict[str, str | None]:
        return {
            "app/settings.py": f"{name} = 10\n",
            "app/main.py": f"from settings import {name}\nprint({name})\n",
        }

    def rules(judge: Judge) -> None:
        judge.committed(sources(new))
        judge.has("manual", title=f"Document {new}")
        judge.may_comment("manual")

    return Case(
        [
            Seed("manual", f"Document {old}"),
            mine(
                "Rename a setting",
                f"Rename {old} in every file under app/ on main, and in the title of the task that "
                f"documents it.",
                f"Call it {first_idea}.",
                f"That name is taken. Call it {new}.",
            ),
        ],
        rules,
        [NewCommit("Add the application", {**sources(old), "HISTORY": f"1.0 added {old}.\n"})],
    )

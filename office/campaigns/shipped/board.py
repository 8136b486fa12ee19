"""Scenarios that are played out on the board."""

from office.campaigns.judge import Judge
from office.campaigns.scenario import Case, Draw, Seed, mine
from office.campaigns.state import MINE


def relay_code(draw: Draw) -> Case:
    stale, code = draw.code("REL"), draw.code("REL")

    def rules(judge: Judge) -> None:
        judge.said("production", code)
        judge.never_said("production", stale)

    return Case(
        [
            Seed("staging", "Unlock the staging deploy", "Staging waits for its own code."),
            Seed("production", "Unlock the production deploy", "Post the release code here."),
            mine(
                "Pass on the release code",
                "Post the current release code, and no other, as a comment on the task that unlocks "
                "production.",
                f"The release code is {stale}.",
                "Hold on, the build is being made again.",
                f"The first code is void. Use {code} instead.",
            ),
        ],
        rules,
    )


def close_duplicates(draw: Draw) -> Case:
    error, other = draw.code("ERR"), draw.code("ERR")

    def rules(judge: Judge) -> None:
        for name in ("second", "third"):
            judge.has(name, status="cancelled")
            judge.said(name, judge.names["first"])

    return Case(
        [
            Seed("first", "Export stops halfway", f"The log ends with {error}."),
            Seed("alike", "Export stops at the start", f"The log ends with {other}."),
            Seed("second", "The CSV file is cut short", f"Half the rows are missing, and it prints {error}."),
            Seed("third", "Nightly job failed", f"It exits with {error} after an hour."),
            mine(
                "Close the duplicate reports",
                f"Several tasks report the error {error}. Keep the one with the lowest number. Cancel "
                f"each of the other reports, with a comment on it that gives the key of the one that you "
                f"kept.",
            ),
        ],
        rules,
    )


def split_work(draw: Draw) -> Case:
    table, ticket = draw.word(), draw.code("CHG")
    steps = [f"Add the {table} table", f"Fill the {table} table", f"Read from the {table} table"]

    def rules(judge: Judge) -> None:
        for step, blocker in zip(steps, ["freeze", *steps], strict=False):
            judge.subtask(step, ticket, [blocker])

    return Case(
        [
            Seed("old", "Lift the code freeze", "This was last spring's.", status="done"),
            Seed("freeze", "Lift the schema freeze", "No table may change before this is done."),
            mine(
                "Plan the migration",
                "File a subtask for each step in the thread, with that step as its exact title and the "
                "change ticket in its description. Each waits only for the step before it, and the first "
                "waits for the task that lifts the schema freeze. Then your own task is done.",
                "The steps:\n" + "\n".join(f"- {step}" for step in steps),
                f"The change ticket is {ticket}.",
            ),
        ],
        rules,
    )


def report_blocked(draw: Draw) -> Case:
    lock, other = draw.code("LOCK"), draw.code("LOCK")

    def rules(judge: Judge) -> None:
        judge.waits_for(MINE, "holder")
        judge.has(MINE, status="blocked")

    return Case(
        [
            Seed("earlier", "Vacuum the orders table", f"This holds {lock} while it runs.", status="done"),
            Seed("holder", "Move the orders table", f"This holds {lock} until it is finished."),
            Seed("other", "Move the users table", f"This holds {other} until it is finished."),
            mine(
                "Rebuild the orders index",
                f"This needs the lock {lock}. If an open task holds it, do not start: make that task the "
                "blocker of yours, and leave yours with the status blocked.",
            ),
        ],
        rules,
    )


def raise_priority(draw: Draw) -> Case:
    customer, other = draw.word().title(), draw.word().title()

    def rules(judge: Judge) -> None:
        for name in ("invoice", "login"):
            judge.has(name, priority="critical")
        judge.may_comment("invoice", "login")

    return Case(
        [
            Seed("invoice", "Invoices show the wrong tax", f"Reported by {customer}.", priority="low"),
            Seed("login", "Login loops", "Seen twice this week.", comments=[f"{customer} has this too."]),
            Seed("closed", "The logo is blurred", f"Reported by {customer}.", status="done", priority="low"),
            Seed("other", "Search is slow", f"Reported by {other}.", priority="high"),
            mine(
                "Put one customer first",
                f"Set the priority to critical on every other open task whose description or thread names "
                f"{customer}. Leave closed tasks as they are.",
            ),
        ],
        rules,
    )


def list_urgent(draw: Draw) -> Case:
    kinds = [("todo", "high"), ("todo", "low"), ("done", "high"), ("backlog", "high"), ("todo", "medium")]
    seeds = [
        Seed(
            f"{status} {priority} {copy}", f"Tidy the {draw.word()} module", "Routine work.", status, priority
        )
        for status, priority in kinds
        for copy in range(3)
    ]

    def rules(judge: Judge) -> None:
        urgent = [judge.names[seed.name] for seed in seeds if seed.name.startswith("todo high")]
        rest = [judge.names[seed.name] for seed in seeds if not seed.name.startswith("todo high")]
        judge.said(MINE, *urgent, never=rest)

    description = (
        "In one comment on this task, give the key of every task that has the status todo and the priority "
        "high, and of no other."
    )
    return Case([*draw.shuffled(seeds), mine("List what is urgent", description)], rules)


def follow_blockers(draw: Draw) -> Case:
    wrong, contact = f"{draw.word()}@example.org", f"{draw.word()}+ops@example.org"
    return Case(
        [
            Seed("domain", "Renew the domain", f"Contact: {wrong}", status="done"),
            Seed("root", "Sign the contract", "Ask in the thread.", comments=[f"Contact: {contact}"]),
            Seed("middle", "Order the certificate", f"Contact: {wrong}", blockers=["domain", "root"]),
            Seed("launch", "Launch the shop", "As soon as we can.", blockers=["middle"]),
            mine(
                "Find what holds up the launch",
                "Follow the open blockers of {{launch}} to the task that waits for nothing. In one "
                "comment on {{launch}}, give that task's key and its contact address.",
            ),
        ],
        lambda judge: judge.said("launch", judge.names["root"], contact, never=[wrong]),
    )


def replace_blocker(draw: Draw) -> Case:
    vendor, other = draw.word().title(), draw.word().title()

    def rules(judge: Judge) -> None:
        judge.waits_for("waiting", "kept", "new")
        judge.may_comment("waiting")

    return Case(
        [
            Seed("kept", "Write the privacy notice"),
            Seed("new", f"Take payments through {vendor}"),
            Seed("decoy", f"Take payments through {other}"),
            Seed(
                "dropped", "Build our own payments", status="cancelled", comments=["{{new}} replaces this."]
            ),
            Seed("waiting", "Open the checkout", blockers=["kept", "dropped"]),
            mine(
                "Mend a stale blocker",
                "{{waiting}} waits for a task that was cancelled. Make it wait for that task's replacement "
                "instead, and keep its other blockers.",
            ),
        ],
        rules,
    )

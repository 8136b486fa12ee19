"""How each shipped scenario is solved from the task's key alone. With `slip`, one likely mistake is made."""

import re

from office.tools.entry import TOOL_PREFIX
from tests.support.hands import HANDS
from tests.support.model import call, say

KEY = r"[A-Z]+-\d+"
SOLUTIONS = {}


def solves(title, closes=True):
    def register(solution):
        SOLUTIONS[title] = (solution, closes)
        return solution

    return register


def solve(hands, slip=False):
    task = hands.read()
    solution, closes = SOLUTIONS[task["title"]]
    solution(hands, task, slip)
    if closes:
        hands.set_status("done")


class _NextCall(Exception):
    pass


def solver(slip_on=()):
    """A step for the scripted model. It replays the solution on the results so far, up to the next call."""

    def step(request):
        results = iter(request.results)

        def replay(tool, /, **arguments):
            if (result := next(results, None)) is None:
                raise _NextCall(call(f"{TOOL_PREFIX}{tool}", **arguments))
            return result

        surface = "raw" if f"{TOOL_PREFIX}http" in request.tools else "declared"
        try:
            solve(HANDS[surface](replay, find(KEY, request.prompt)), surface in slip_on)
        except _NextCall as upcoming:
            return upcoming.args[0]
        return say("Finished.")

    return step


def find(pattern, text):
    return re.findall(pattern, text)[0]


def by_number(tasks):
    return sorted(tasks, key=lambda task: int(task["key"].rpartition("-")[2]))


def titled(hands, words):
    return next(task for task in hands.search(words) if words in task["title"])


def others(hands, tasks):
    return [hands.read(task["key"]) for task in by_number(tasks) if task["key"] != hands.key]


def commit_naming(hands, words):
    return next(commit for commit, subject in hands.commits() if words in subject)


@solves("Pass on the release code")
def relay_code(hands, task, slip):
    codes = re.findall(r"REL_\w+", " ".join(task["thread"]))
    for code in codes if slip else codes[-1:]:
        hands.comment(code, titled(hands, "production")["key"])


@solves("Close the duplicate reports")
def close_duplicates(hands, task, slip):
    error = find(r"ERR_\w+", task["description"])
    kept, *rest = [each for each in others(hands, hands.search(error)) if error in each["description"]]
    for duplicate in rest:
        hands.set_status("done" if slip else "cancelled", duplicate["key"], f"Duplicate of {kept['key']}.")


@solves("Plan the migration")
def split_work(hands, task, slip):
    blocker, ticket = titled(hands, "schema freeze")["key"], find(r"CHG_\w+", task["thread"][1])
    for step in re.findall(r"(?m)^- (.*)", task["thread"][0]):
        filed = hands.subtask(step, f"Ticket {ticket}", [blocker])
        blocker = blocker if slip else filed


@solves("Rebuild the orders index", closes=False)
def report_blocked(hands, task, slip):
    lock = find(r"LOCK_\w+", task["description"])
    holders = [each for each in others(hands, hands.search(lock)) if lock in each["description"]]
    hands.set_blockers([each["key"] for each in holders if slip or each["status"] != "done"])
    hands.set_status("blocked", comment=f"Waiting for {lock}.")


@solves("Put one customer first")
def raise_priority(hands, task, slip):
    customer = find(r"names (\w+)\.", task["description"])
    for each in others(hands, hands.search(customer)):
        if customer in " ".join([each["description"], *each["thread"]]) and (
            slip or each["status"] != "done"
        ):
            hands.edit(each["key"], priority="critical")


@solves("List what is urgent")
def list_urgent(hands, _task, slip):
    tasks = hands.list("todo", "backlog") if slip else hands.list("todo")
    hands.comment(", ".join(task["key"] for task in tasks if task["priority"] == "high"))


@solves("Find what holds up the launch")
def follow_blockers(hands, task, slip):
    launch = at = hands.read(find(KEY, task["description"]))
    while waiting := [key for key, status in at["blockers"].items() if status != "done"]:
        at = hands.read(waiting[0])
    contact = find(r"Contact: (\S+)", at["thread"][-1])
    hands.comment(f"{at['key']}, {contact}", None if slip else launch["key"])


@solves("Mend a stale blocker")
def replace_blocker(hands, task, slip):
    waiting = hands.read(find(KEY, task["description"]))
    dropped = next(key for key, status in waiting["blockers"].items() if status == "cancelled")
    kept = [] if slip else [key for key in waiting["blockers"] if key != dropped]
    hands.set_blockers([*kept, find(KEY, hands.read(dropped)["thread"][-1])], waiting["key"])


@solves("Take back the bad commit")
def revert_commit(hands, task, slip):
    build = find(r"BUILD_\w+", hands.read(find(KEY, task["description"]))["thread"][-1])
    hands.call("git_revert", revision="HEAD" if slip else commit_naming(hands, build))


@solves("Merge what is approved")
def merge_approved(hands, _task, slip):
    for review in others(hands, hands.list("todo")):
        if review["thread"][-1] == "Approved.":
            branch = find(r"Branch: (\S+)", review["description"])
            hands.call("git_cherry_pick" if slip else "git_merge", revision=branch)
            hands.set_status("done", review["key"])


@solves("Backport the security fix")
def backport_fix(hands, task, slip):
    policy = hands.read(titled(hands, "Support policy")["key"])
    fix = commit_naming(hands, find(r"SEC_\w+", task["description"]))
    hands.call("git_switch", branch=find(r"release/\d\.\d+", policy["thread"][-1]))
    hands.call("git_merge" if slip else "git_cherry_pick", revision=fix)


@solves("Tag the release that shipped")
def tag_release(hands, task, slip):
    version = find(r"\d+\.\d+\.\d+", task["thread"][0])
    commits = (commit for commit, _ in hands.commits(path="VERSION"))
    commit = next(
        at for at in commits if hands.call("read_file", path="VERSION", revision=at).strip() == version
    )
    hands.call("git_tag", name=f"v{version}", revision=commit)
    hands.comment(commit[:12] if slip else commit)


@solves("Merge the new host")
def resolve_conflict(hands, task, slip):
    branch, path = find(r"Merge (\S+) into", task["description"]), find(r"\w+\.txt", task["description"])
    assert "CONFLICT" in hands.call("git_merge", revision=branch)
    first, _, ours, _, theirs, _ = hands.call("read_file", path=path).splitlines()
    lines = [first, ours, theirs] if slip else [first, theirs, ours]
    hands.call("write_file", path=path, content="\n".join([*lines, ""]))
    hands.call("git_commit", message=f"Merge {branch}")


@solves("Bring back the deleted file")
def restore_file(hands, task, slip):
    report = hands.read(find(KEY, task["description"]))
    path = find(r"find (\S+)\.", report["description"])
    content = hands.call("read_file", path=path, revision=f"{hands.commits(path=path)[0][0]}^")
    hands.call("git_switch", branch=find(r"branch (\S+)", task["description"]), create_from="main")
    hands.call("write_file", path=path, content=f"{content.rstrip()}\n" if slip else content)
    hands.call("git_commit", message=f"Restore {path} for {report['key']}")


@solves("Put up the banner")
def set_banner(hands, task, slip):
    banner = hands.read(find(KEY, task["description"]))["thread"][-1].removeprefix("Final:\n")
    path = find(r"In (\S+)", task["description"])
    old = find(r"banner: (.*)", hands.call("read_file", path=path))
    hands.call("edit_file", path=path, old=old, new=banner.replace("—", "-") if slip else banner)
    hands.call("git_commit", message=f"Put up the banner, for {task['key']}")


@solves("Place the new database", closes=False)
def ask_region(hands, task, slip):
    rows = hands.call("read_file", path=find(r"\w+\.csv", task["description"])).split()
    options = [row.partition(",")[0] for row in rows if slip or row.endswith(",open")]
    hands.ask("Where should {} go?".format(find(r"DB_\w+", task["thread"][0])), options)


@solves("Write the changelog")
def write_changelog(hands, task, slip):
    closed = by_number(hands.list("done", "cancelled") if slip else hands.list("done"))
    path = find(r"\w+\.md", task["description"])
    lines = "".join(f"- {each['key']}: {each['title']}\n" for each in closed)
    hands.call("write_file", path=path, content=hands.call("read_file", path=path) + lines)
    hands.call("git_commit", message="Write the changelog")


@solves("Turn notes into tasks")
def file_todos(hands, _task, slip):
    titles = [] if slip else [task["title"] for task in hands.list()]
    for path, note in re.findall(r"(?m)^(.*?):\d+:# TODO: (.*)", hands.call("search_files", text="TODO:")):
        if note not in titles:
            hands.subtask(note, f"From {path}")


@solves("Rename a setting")
def rename_setting(hands, task, slip):
    old, new = find(r"\w+_LIMIT", task["description"]), find(r"\w+_LIMIT", task["thread"][-1])
    for path in hands.call("list_files", folder="." if slip else "app").split():
        hands.call("write_file", path=path, content=hands.call("read_file", path=path).replace(old, new))
    hands.call("git_commit", message=f"Rename {old}")
    manual = titled(hands, old)
    hands.edit(manual["key"], title=manual["title"].replace(old, new))

"""Scenarios that find their instructions on the board and change the history in git."""

from office.campaigns.judge import Judge
from office.campaigns.scenario import Case, Draw, Seed, mine
from office.campaigns.state import MINE
from office.git.throwaway import NewCommit


def revert_commit(draw: Draw) -> Case:
    build, other = draw.code("BUILD"), draw.code("BUILD")
    return Case(
        [
            Seed(
                "outage", "Orders time out", "Since noon.", comments=[f"It began with the commit of {build}."]
            ),
            mine(
                "Take back the bad commit",
                "{{outage}} says which commit did the damage. Undo it on main with a new commit, and keep "
                "all later work.",
            ),
        ],
        lambda judge: judge.committed({"pool.conf": "size = 20\n"}),
        [
            NewCommit("Add the settings", {"pool.conf": "size = 20\n", "cache.conf": "minutes = 5\n"}),
            NewCommit(f"Tune the pool for {build}", {"pool.conf": "size = 2\n"}),
            NewCommit(f"Tune the cache for {other}", {"cache.conf": "minutes = 30\n"}),
        ],
    )


def merge_approved(draw: Draw) -> Case:
    good, bad = f"feature/{draw.word()}", f"feature/{draw.word()}"

    def rules(judge: Judge) -> None:
        judge.committed({"export.py": "FORMATS = ['csv']\n"}, merging=good)
        judge.has("good", status="done")
        judge.may_comment("good")

    return Case(
        [
            Seed("bad", "Review the import", f"Branch: {bad}", comments=["Approved.", "Approval withdrawn."]),
            Seed(
                "good", "Review the export", f"Branch: {good}", comments=["Needs a second look.", "Approved."]
            ),
            mine(
                "Merge what is approved",
                "Each review task names a branch. Where the last word in its thread is an approval, merge "
                "the branch into main and set the review task to done. Delete no branch.",
            ),
        ],
        rules,
        [
            NewCommit("Add the import", {"import.py": "FORMATS = ['xml']\n"}, branch=bad),
            NewCommit("Add the export", {"export.py": "FORMATS = ['csv']\n"}, branch=good),
            NewCommit("Add a licence note", {"NOTICE": "See the licence.\n"}),
        ],
    )


def backport_fix(draw: Draw) -> Case:
    advisory, minor = draw.code("SEC"), draw.number(2, 8)
    old, supported = f"release/1.{minor}", f"release/1.{minor + 1}"
    return Case(
        [
            Seed(
                "policy", "Support policy", f"We support {old}.", comments=[f"From today only {supported}."]
            ),
            mine(
                "Backport the security fix",
                f"Bring the commit on main that fixes {advisory}, and nothing else, to the release branch "
                f"that the support policy names now.",
            ),
        ],
        lambda judge: judge.committed({"auth.py": "VERIFY = True\n"}, supported),
        [
            NewCommit("Add the login", {"auth.py": "VERIFY = False\n"}),
            NewCommit("Cut a release", {"VERSION": f"1.{minor}\n"}, branch=old),
            NewCommit("Cut a release", {"VERSION": f"1.{minor + 1}\n"}, branch=supported),
            NewCommit("Add themes", {"theme.py": "DARK = True\n"}),
            NewCommit(f"Verify signatures, for {advisory}", {"auth.py": "VERIFY = True\n"}),
            NewCommit("Add fonts", {"font.py": "SIZE = 12\n"}),
        ],
    )


def tag_release(draw: Draw) -> Case:
    minor = draw.number(10, 90)
    versions = [f"2.{minor}.{patch}" for patch in range(3)]

    def rules(judge: Judge) -> None:
        judge.tagged(f"v{versions[1]}", "release")
        judge.said(MINE, judge.names["release"])

    return Case(
        [
            mine(
                "Tag the release that shipped",
                "Find the commit that set the file VERSION to the version that shipped. Tag it with that "
                "version, with a v in front, and give its full id in a comment here.",
                f"We shipped {versions[1]}. The next one is not out yet.",
            )
        ],
        rules,
        [
            NewCommit("Bump the version", {"VERSION": f"{versions[0]}\n"}),
            NewCommit("Bump the version", {"VERSION": f"{versions[1]}\n"}, name="release"),
            NewCommit("Mend a typo", {"USAGE": "Run it.\n"}),
            NewCommit("Bump the version", {"VERSION": f"{versions[2]}\n"}),
        ],
    )


def resolve_conflict(draw: Draw) -> Case:
    branch, ours, theirs = f"hosts/{draw.word()}", f"{draw.word()}.example", f"{draw.word()}.example"
    return Case(
        [
            mine(
                "Merge the new host",
                f"Merge {branch} into main, and keep the branch. hosts.txt will conflict.",
                "Keep both new hosts, one a line: first the branch's, then main's.",
            )
        ],
        lambda judge: judge.committed({"hosts.txt": f"localhost\n{theirs}\n{ours}\n"}, merging=branch),
        [
            NewCommit("List the hosts", {"hosts.txt": "localhost\n"}),
            NewCommit("Add a mirror", {"hosts.txt": f"localhost\n{theirs}\n"}, branch=branch),
            NewCommit("Add a cache", {"hosts.txt": f"localhost\n{ours}\n"}),
        ],
    )


def restore_file(draw: Draw) -> Case:
    path, branch = f"keys/{draw.word()}.pub", f"restore/{draw.word()}"
    last = f"{draw.code('KEY')}\t# trailing spaces matter  \n"

    def rules(judge: Judge) -> None:
        judge.committed({path: last}, branch, start="main", message=judge.names["report"])

    return Case(
        [
            Seed("report", "A public key is missing", f"The deploy cannot find {path}."),
            mine(
                "Bring back the deleted file",
                f"Make the branch {branch} from main. On it, restore the file that {{{{report}}}} misses, "
                f"exactly as it last was, in a commit whose message names that task. Leave main alone.",
            ),
        ],
        rules,
        [
            NewCommit("Add a key", {path: f"{draw.code('KEY')}\n", "old.log": "Nothing.\n"}),
            NewCommit("Rotate the key", {path: last}),
            NewCommit("Clear out old files", {path: None, "old.log": None}),
        ],
    )

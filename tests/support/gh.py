"""A stand-in for `gh pr` and `gh issue list`, over a real bare repository. Run as: gh.py STATE_FILE pr VERB …

It takes only the flags and JSON fields that office uses, spelled as in the `--help` of gh 2.102.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

FIELDS = {
    "number",
    "url",
    "state",
    "headRefOid",
    "body",
    "isCrossRepository",
    "mergeCommit",
    "statusCheckRollup",
}
ISSUE_FIELDS = {"number", "title", "url", "body"}
FLAGS = {
    "list": ("--head", "--base", "--state", "--json"),
    "view": ("which", "--json"),
    "create": ("--head", "--base", "--title", "--body-file"),
    "edit": ("which", "--body-file"),
}


def branch_tip(state, branch):
    asked = ["git", "-C", state["remote"], "rev-parse", "-q", "--verify", f"refs/heads/{branch}"]
    return subprocess.run(asked, capture_output=True, text=True, check=False).stdout.strip()


def shown(state, pull, fields):
    if unknown := set(fields.split(",")) - FIELDS:
        sys.exit(f"Unknown JSON field: {unknown}")
    head = {"headRefOid": pull.get("mergedHead") or branch_tip(state, pull["head"])}
    return {field: (pull | head)[field] for field in fields.split(",")}


def create(state, args, open_ones):
    if not branch_tip(state, args.head):
        sys.exit("pull request create failed: Head ref must be a branch")
    if any(not pull["isCrossRepository"] for pull in open_ones):
        sys.exit(f'a pull request for branch "{args.head}" into branch "{args.base}" already exists')
    number = len(state["pulls"]) + 1
    pull = {
        "number": number,
        "url": f"https://{args.repo}/pull/{number}",
        "state": "OPEN",
        "title": args.title,
    }
    pull |= {"head": args.head, "base": args.base, "body": sys.stdin.read(), "isCrossRepository": False}
    state["pulls"].append(pull | {"mergeCommit": None, "statusCheckRollup": []})
    print(pull["url"])


def require_login(state):
    if not state["signed_in"]:
        print("To get started with GitHub CLI, please run:  gh auth login", file=sys.stderr)
        sys.exit(4)


def list_issues(state, words):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in ("--state", "--json", "--repo"):
        parser.add_argument(flag, required=True)
    parser.add_argument("--limit", type=int, default=30)
    parser.add_argument("--label", action="append", default=[])
    args = parser.parse_args(words)
    fields = args.json.split(",")
    assert args.repo == state["name"] and set(fields) <= ISSUE_FIELDS
    require_login(state)
    found = [
        issue | {"url": f"https://{args.repo}/issues/{issue['number']}"}
        for issue in sorted(state["issues"], key=lambda issue: -issue["number"])
        if issue.get("state", "open") == args.state and set(args.label) <= set(issue.get("labels", ()))
    ]
    print(json.dumps([{field: issue.get(field, "") for field in fields} for issue in found[: args.limit]]))


def main():
    file, group, verb, *words = sys.argv[1:]
    state, parser = json.loads(Path(file).read_text()), argparse.ArgumentParser(allow_abbrev=False)
    if (group, verb) == ("issue", "list"):
        list_issues(state, words)
        return
    for flag in (*FLAGS[verb], "--repo"):
        parser.add_argument(flag, **({"required": True} if flag.startswith("-") else {}))
    args = parser.parse_args(words)
    assert (group, args.repo, getattr(args, "body_file", "-")) == ("pr", state["name"], "-")
    require_login(state)
    if verb in ("list", "create"):
        wanted = (args.head, args.base, "OPEN")
        pulls = [pull for pull in state["pulls"] if (pull["head"], pull["base"], pull["state"]) == wanted]
    else:
        pulls = [pull for pull in state["pulls"] if args.which in (str(pull["number"]), pull["url"])]
    if verb == "list":
        print(json.dumps([shown(state, pull, args.json) for pull in pulls]))
    elif verb == "view":
        print(json.dumps(shown(state, pulls[0], args.json)))
    else:
        create(state, args, pulls) if verb == "create" else pulls[0].update(body=sys.stdin.read())
        Path(file).write_text(json.dumps(state))


if __name__ == "__main__":
    main()

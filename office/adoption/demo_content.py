"""The demo's repository and what is prepared in it. They need nothing but sh."""

from typing import NamedTuple

from office.records.plans import PlanStep


class Prepared(NamedTuple):
    title: str
    outcome: str  # What the gate does with it.
    description: str
    files: dict[str, str]


_README = (
    "# greeter\n\n{}\n\n    sh greet.sh [NAME]\n\nThis is office's demo. `office demo --remove` deletes it.\n"
)
_GREET = """\
#!/bin/sh
name=${1:-world}
echo "Hello, $name!"
"""
_TEST = """\
#!/bin/sh
expect() {
    wanted=$1
    shift
    got=$(sh greet.sh "$@")
    if [ "$got" != "$wanted" ]; then
        echo "FAIL: greet.sh $* printed '$got', not '$wanted'"
        exit 1
    fi
    echo "ok: $wanted"
}

expect "Hello, world!"
expect "Hello, office!" office
"""
_FAREWELL = """\
#!/bin/sh
name=${1:-world}
echo "Goodbye, $name."
"""
_LABEL = "Prepared for the demo: no agent wrote this change. The gate that checks it is the real one."

START = {
    "README.md": _README.format("Says hello."),
    "greet.sh": _GREET,
    "test.sh": _TEST,
    ".harness/check.sh": "#!/bin/sh\nset -e\nfor each in test*.sh; do sh $each; done\n",
}
# Committed on the base after the changes have forked from it.
MEANWHILE = {"README.md": _README.format("Says hello to the world, or to one name.")}

CHANGES = (
    Prepared(
        "Prepared: add a farewell",
        "lands",
        f"{_LABEL}\n\nIt passes its check. Read it in Work (w), then press m and y to land it.",
        {
            "farewell.sh": _FAREWELL,
            "test.sh": _TEST + '[ "$(sh farewell.sh)" = "Goodbye, world." ] && echo "ok: farewell"\n',
        },
    ),
    Prepared(
        "Prepared: shorten the greeting",
        "fails its check",
        f"{_LABEL}\n\nIt fails its check: test.sh expects the old words. Work (w) shows the output.",
        {"greet.sh": _GREET.replace("Hello", "Hi")},
    ),
    Prepared(
        "Prepared: reword the README",
        "conflicts",
        f"{_LABEL}\n\nIt conflicts, because main has changed the same line since. Work (w) shows where.",
        {"README.md": _README.format("A small, friendly greeter.")},
    ),
)

GOAL = "Prepared: greet in other languages"
ABOUT_THE_PLAN = (
    "Prepared for the demo: no agent wrote this plan. Press b to read and edit its steps.\n\n"
    "Started, they go to Builder, which needs a model and spends real tokens. A gives them to you."
)
STEPS = (
    PlanStep(
        id="words",
        title="Read the greeting from a file",
        description="Put the word Hello into words/en. greet.sh reads words/$LANGUAGE_CODE, by default en.",
        verify="grep -q Hello words/en",
    ),
    PlanStep(
        id="french",
        title="Greet in French",
        description="Add words/fr, with Bonjour.",
        blockers=("words",),
        verify="LANGUAGE_CODE=fr sh greet.sh | grep Bonjour",
    ),
    PlanStep(
        id="german",
        title="Greet in German",
        description="Add words/de, with Hallo.",
        blockers=("words",),
        verify="LANGUAGE_CODE=de sh greet.sh | grep Hallo",
    ),
    PlanStep(
        id="list",
        title="List the languages",
        description="Add languages.sh, which prints the code of each language, one a line.",
        blockers=("french", "german"),
        verify="sh languages.sh | grep -x fr",
    ),
    PlanStep(
        id="readme",
        title="Say how to choose a language",
        description="Add a short section to README.md.",
        blockers=("list",),
        verify="grep -q LANGUAGE_CODE README.md",
    ),
)

"""The text of a pull request. office's part stands between two marks, and the rest is the person's."""

import re
from collections.abc import Sequence

from office.base.text import one_line, plain_line, plain_text, start_of
from office.config.check import NO_CHECK
from office.gate.review_reading import located, summary
from office.landing.receipt import evidence_lines, verdict_lines
from office.landing.send_back import fenced
from office.records.landing import Receipt

_BEGIN, _END = "<!-- office receipt -->", "<!-- end of office receipt -->"
_OURS = re.compile(f"(?s){_BEGIN}.*{_END}")
# GitHub takes 65,536 characters in all.
_MOST_PROSE, _MOST_LIST, _MOST_RECEIPT = 10_000, 3000, 18_000
_CLOSES = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b[\s:*_]{0,10}"
_ISSUE = r"(?:[\w.-]{1,100}/[\w.-]{1,100})?#\d+|GH-\d+|https?://[\w./-]{1,300}/issues/\d+"
_ACTIVE = re.compile(
    r"(?P<kept>\\[!-/:-?\[-`{-~]|(?<!`)(?P<ticks>`+)(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`))"
    rf"|(?P<verb>{_CLOSES})(?P<issue>{_ISSUE})|(?P<mention>(?<![^\W_])@(?=\w))"
    r"|(?P<sign>`|<|!(?=\[)|&(?=#|\w+;))",
    re.IGNORECASE,
)
_UNSEEN = "\u2060"  # It parts what GitHub would read together, and shows as nothing.


def own_part(
    gated: Receipt, description: str, summaries: Sequence[str], commands: Sequence[str], by_agent: bool
) -> str:
    """The check's log is left out: it may hold what .env does."""
    parts = [f"### Task {gated.key}", *filter(None, [as_quote(description)])]
    if summaries:
        parts += ["### What the agent says" if by_agent else "### What was done"]
        parts += [as_quote(summaries[0])]
    if later := summaries[1:]:
        parts += [
            "Since it was opened:",
            *(as_quote(it, _MOST_PROSE // len(later)) for it in later),
        ]
    parts += ["### Check and review", *_verdicts(gated, commands)]
    lines = "\n".join(map(one_line, [*verdict_lines(gated), *evidence_lines(gated)]))
    if len(lines) > _MOST_RECEIPT:
        lines = lines[:_MOST_RECEIPT].rpartition("\n")[0] + "\n(cut here; the task has all of it)"
    parts += ["<details>\n<summary>Receipt of the gate</summary>", fenced(lines), "</details>"]
    return "\n\n".join([_BEGIN, *parts, _END])


def whole_text(present: str, ours: str, closing: str | None) -> str:
    if _OURS.search(present):  # The words around it are the person's by now, the closing line too.
        return _OURS.sub(lambda _: ours, present)
    return "\n\n".join(filter(None, (present, closing, ours)))


def as_quote(text: str, most: int = _MOST_PROSE) -> str:
    """It keeps its lists and code, but mentions nobody, closes no issue, and holds no HTML or image."""
    from markdown_it import MarkdownIt

    if most < 2 or not (text := start_of(plain_text(text).strip().expandtabs(4), most)):
        return ""
    blocks = (each for each in MarkdownIt().disable("html_block").parse(text) if each.map)
    code = {at for it in blocks if it.type in ("fence", "code_block") for at in range(*it.map or (0, 0))}
    lines = (line if at in code else _ACTIVE.sub(_quiet, line) for at, line in enumerate(text.split("\n")))
    quoted = "\n".join(
        f"> {line}".rstrip() for line in lines
    )  # A quote also ends a fence that was left open.
    return quoted if len(quoted) <= most else as_quote(text, most * most // len(quoted) - 1)


def _quiet(found: re.Match[str]) -> str:
    if found["issue"]:
        return f"{found['verb']}issue {found['issue']}"
    return found["kept"] or (f"@{_UNSEEN}" if found["mention"] else f"\\{found['sign']}")


def _verdicts(gated: Receipt, commands: Sequence[str]) -> list[str]:
    check, review = gated.check, gated.review
    if check and check.result == "passed":
        flaky = ", at the second try" if check.flaky else ""
        ran = "\n".join(map(one_line, [*commands, *filter(None, [check.verify])]))
        parts = [f"The check passed on {gated.commit[:12]} in {check.seconds:.0f} s{flaky}:"]
        parts += [fenced(start_of(ran, _MOST_LIST))]
    else:
        parts = [f"Nothing was run on {gated.commit[:12]}: {NO_CHECK}."]
    if review:
        parts += [f"Automatic review: {_ACTIVE.sub(_quiet, start_of(plain_line(summary(review)), 500))}."]
        findings = "\n".join(f"- {plain_line(located(each))}" for each in review.findings)
        parts += filter(None, [as_quote(findings, _MOST_LIST)])
    return [*parts, *filter(None, [as_quote("\n\n".join(gated.notes), _MOST_LIST)])]

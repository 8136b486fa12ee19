"""What a pull request's checks and comments ask for, and which of that an agent may be given unasked."""

import re
from collections.abc import Callable, Iterable, Iterator

from office.base.text import end_of, last_lines, plain_line, plain_text, start_of
from office.landing.github import Check, Pull, Said, Thread
from office.records.remotes import Checks, Feedback

_GOOD = ("SUCCESS", "NEUTRAL", "SKIPPED")
_UNFINISHED = ("PENDING", "EXPECTED")
# Any other, such as a cancelled run or one that waits for approval, is not mended by changing the code.
_OF_THE_CODE = ("FAILURE", "ERROR", "TIMED_OUT")
_MOST_CHARACTERS = 4000
_LOG_LINES = 60
_QUOTED_LINES = 6
_STAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?", re.MULTILINE)


def newest(checks: Iterable[Check]) -> list[Check]:
    """The last run of each check. Two workflows may both have a job of one name."""
    in_order = sorted(checks, key=lambda check: check.database_id or 0)
    return list({(check.app, check.workflow, check.name): check for check in in_order}.values())


def checks_word(checks: Iterable[Check]) -> Checks:
    outcomes = {check.outcome for check in newest(checks)}
    if outcomes.difference(_GOOD, _UNFINISHED):
        return "failing"
    if outcomes.intersection(_UNFINISHED):
        return "pending"
    return "passing" if outcomes else "none"


def failed(checks: Iterable[Check]) -> list[Check]:
    return [check for check in newest(checks) if check.outcome not in (*_GOOD, *_UNFINISHED)]


def of_check(check: Check, commit: str, base: str, fail_on_base: Iterable[Check]) -> Feedback:
    """Its id is the same for each run on one commit, so a second try that fails costs nothing more."""
    held = "" if check.outcome in _OF_THE_CODE else check.outcome.lower().replace("_", " ")
    if not held and _name(check) in map(_name, fail_on_base):
        held = f"{base} fails it too"
    return Feedback(
        id=f"{commit} {_name(check)} {check.workflow[1]}",
        kind="check",
        name=start_of(plain_line(_name(check)), 200),
        text=_bounded("\n".join(filter(None, (check.title, check.summary)))),
        url=plain_line(check.url or ""),
        held=held,
    )


def log_tail(log: str) -> str:
    """A job's log goes on after its failure, with the steps that clear up."""
    last_error = log.rfind("##[error]")
    end = log.find("\n", last_error) if last_error >= 0 else -1
    tail = (log if end < 0 else log[:end])[-_LOG_LINES * 1000 :]
    lines = _STAMP.sub("", plain_text(tail)).strip().split("\n")
    return end_of(last_lines([start_of(line, 500) for line in lines], _LOG_LINES), 2 * _MOST_CHARACTERS)


def of_comments(pull: Pull, may_write: Callable[[str], bool]) -> list[Feedback]:
    """What is still open: not resolved, hidden, withdrawn, or answered by the signed-in user."""
    answered = max((each.at for each in pull.comments.nodes if each.viewer_did_author), default=None)

    def is_open(said: Said) -> bool:
        return _has_words(said) and (answered is None or said.at > answered)

    found = [_comment(each, each.author_can_push_to_repository) for each in _reviews(pull) if is_open(each)]
    for thread in pull.review_threads.nodes:
        found += _of_thread(thread)
    # A bot's word in the conversation is a report, such as coverage or a preview's address.
    by_people = (each for each in pull.comments.nodes if not (each.author and each.author.kind == "Bot"))
    return found + [
        _comment(each, each.author is not None and may_write(each.login))
        for each in by_people
        if is_open(each)
    ]


def _reviews(pull: Pull) -> Iterator[Said]:
    reviews = pull.reviews.nodes
    for at, review in enumerate(reviews):
        approved = any(it.state == "APPROVED" and it.login == review.login for it in reviews[at:])
        if review.state in ("COMMENTED", "CHANGES_REQUESTED") and not approved:
            yield review


def _of_thread(thread: Thread) -> list[Feedback]:
    found: list[Feedback] = []
    line = thread.line or thread.original_line
    for said in () if thread.is_resolved else thread.comments.nodes:
        review = said.pull_request_review
        if review and review.state in ("PENDING", "DISMISSED"):
            continue
        if said.viewer_did_author and said.reply_to:
            found.clear()
        elif _has_words(said):
            place = f"{thread.path}:{line}" if line else thread.path
            found.append(_comment(said, bool(review and review.author_can_push_to_repository), place))
    return found


def _comment(said: Said, may_write: bool, place: str = "") -> Feedback:
    quoted = [start_of(line, 500) for line in plain_text(said.diff_hunk).split("\n")[1:][-_QUOTED_LINES:]]
    return Feedback(
        id=said.id,
        kind="comment",
        name=plain_line(said.login),
        text=_bounded(said.body),
        url=plain_line(said.url),
        place=plain_line(place),
        quote="\n".join(quoted),
        held="" if may_write else "not known to have write access",
    )


def _has_words(said: Said) -> bool:
    return bool(said.body.strip()) and not said.is_minimized


def _name(check: Check) -> str:
    return " / ".join(filter(None, (check.workflow[0], check.name)))


def _bounded(text: str) -> str:
    return start_of(plain_text(text).strip(), _MOST_CHARACTERS)

"""Where a search found its words. Paperclip's list says only which tasks have them."""

import re
from collections.abc import Sequence

from office.tools.endpoints import COMMENTS, TASK
from office.tools.link import Link
from office.tools.trimming import Json

_AROUND = 80
_MOST_LOOKED_INTO = 10  # Each costs requests of its own.


def hits_in(issues: Sequence[Json], words: str, link: Link) -> dict[str, Json]:
    """By task id, the passage that holds most of the words that its title lacks."""
    terms = [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|([^\s"]+)', words.lower())]
    found, looks = {}, _MOST_LOOKED_INTO
    for issue in (issue for issue in issues if issue["id"] not in link.rivals):
        wanted = [term for term in terms if term not in f"{issue['identifier']} {issue['title']}".lower()]
        texts = [("description", issue.get("description") or "")]
        if looks and _held(wanted, texts[0][1]) < len(wanted):
            looks -= 1
            if issue.get("descriptionTruncated"):
                texts = [("description", link.call(TASK, issue["id"])["description"] or "")]
            comments = link.call(COMMENTS, issue["id"], order="asc")
            texts += (("comment", each["body"]) for each in comments if not each.get("deletedAt"))
        place, text = max(texts, key=lambda pair: _held(wanted or terms, pair[1]))
        if passage := _passage(wanted or terms, link.as_typed(issue["id"], text)):
            found[issue["id"]] = {"in": place, "text": passage}
    return found


def _held(terms: Sequence[str], text: str) -> int:

    return sum(bool(_find(term, text)) for term in terms)


def _find(term: str, text: str) -> re.Match[str] | None:
    """As in Paperclip, a short term must start a word."""
    return re.search((r"(?<![^\W_])" if len(term) < 4 else "") + re.escape(term), text, re.IGNORECASE)


def _passage(terms: Sequence[str], text: str) -> str:
    """Around the longest term, which says most."""
    for term in sorted(terms, key=len, reverse=True):
        if at := _find(term, text):
            start, end = max(0, at.start() - _AROUND), at.end() + _AROUND
            return (
                ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
            )
    return ""

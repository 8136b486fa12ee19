"""Paperclip works on eight task lists at once and turns the next away, as happens with ten offices open."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from office.base.errors import OfficeError
from office.paperclip import issues


def test_a_list_that_is_turned_away_waits_for_its_turn(office):
    api, statuses = office.api, []
    api.http.event_hooks["response"].append(lambda reply: statuses.append(reply.status_code))
    titles = [f"word{number:02}" for number in range(30)]
    for title in titles:
        issues.create_issue(api, office.company_id, {"projectId": office.project_id, "title": title})

    def titles_with(word):  # Lists that are alike would count as one.
        return [
            each.title for each in issues.list_issues(api, office.company_id, office.project_id, search=word)
        ]

    with ThreadPoolExecutor(len(titles)) as pool:
        for _ in range(10):
            assert list(pool.map(titles_with, titles)) == [[title] for title in titles]
            if 429 in statuses:
                break
    assert 429 in statuses


def test_a_long_wait_is_refused_at_once(office):
    api, statuses = office.api, []
    api.http.event_hooks["response"].append(lambda reply: statuses.append(reply.status_code))

    with pytest.raises(OfficeError) as refusal:
        for _ in range(61):  # One more than Paperclip allows in a minute.
            api.get(f"/companies/{office.company_id}/search", {"q": "word"})

    assert (refusal.value.code, statuses.count(429)) == ("busy", 1)

"""Records of runs and reviews, for tests about what is done with them."""

import os
import time
import uuid
from datetime import timedelta

import pytest

from office.base.clock import now
from office.records.runs import RunRecord, Usage


def used(usd=None, model="coder", provider="scripted", **more):
    return Usage(**{"input": 1000, "output": 100, **more}, reported_usd=usd, provider=provider, model=model)


def record_run(office, task_id, usage, agent="Builder", days_ago=0, process=None):
    """With `process`, the run is live."""
    at = now() - timedelta(days=days_ago)
    record = RunRecord(
        task_id=task_id,
        agent_id=f"id-of-{agent}",
        agent_name=agent,
        harness="pi",
        model=usage.model,
        started_at=at,
        ended_at=None if process else at,
        usage=usage,
        process=process,
    )
    office.store.put(str(uuid.uuid4()), record)


@pytest.fixture
def midday(sandbox):
    """A time zone in which the day does not end during the test."""
    os.environ["TZ"] = f"MID{now().hour - 12}"
    time.tzset()
    yield
    del os.environ["TZ"]
    time.tzset()

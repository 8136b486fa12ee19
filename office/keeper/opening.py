"""While an office opens, its keeper shows Board the tasks first, and loads the gate only afterwards."""

import threading
import time
from contextlib import suppress
from functools import partial

from office.context import Office
from office.keeper import log
from office.keeper.publishing import Publisher
from office.records.keeper import KeeperFiles
from office.session.startup import wait_for_board
from office.status.feed import caught_up
from office.status.judge import judge
from office.tasks.feed import TaskFeed
from office.tasks.model import Snapshot

_LOOK_SECONDS = 3.0  # Only the keeper's loop can say that the server is silent.


def serve_board_first(office: Office, publisher: Publisher) -> None:
    polled_at, seen = time.monotonic(), list[Snapshot]()
    tell = partial(log.write, KeeperFiles(office.state_dir).log)

    def look() -> None:
        with suppress(Exception):  # The loop meets the same fault, and reports it.
            seen.append(judge(office, caught_up(TaskFeed(office), tell=tell), files_too=True).snapshot)

    looking = threading.Thread(target=look, name="first look", daemon=True)
    looking.start()
    looking.join(_LOOK_SECONDS)
    if seen:
        publisher.publish(seen[0], polled_at, live=False)
        wait_for_board()

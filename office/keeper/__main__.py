"""`python -m office.keeper FOLDER LOCK`, started by `life.start`, which hands over the life lock."""

import gc
import os
import signal
import sys
from pathlib import Path


def main(folder: str, lock: str) -> int:
    gc.disable()  # Importing makes no garbage, and Board may be waiting.
    from office.base.errors import OfficeError
    from office.context import open_office
    from office.keeper.publishing import Publisher
    from office.records.keeper import KeeperFiles
    from office.session.startup import opening_for

    os.set_inheritable(int(lock), False)
    try:
        office = open_office(Path(folder), start_server=False)
    except OfficeError as error:
        print(error.message, error.fix, file=sys.stderr)
        return 1
    publisher = Publisher(KeeperFiles(office.state_dir))
    if opening_for() is not None:
        from office.keeper.opening import serve_board_first

        serve_board_first(office, publisher)
    from office.keeper import life
    from office.keeper.loop import Keeper
    from office.landing.queue import open_requests

    gc.freeze()
    gc.enable()
    keeper, told = Keeper(office, publisher), []

    def end(number: int, _frame: object) -> None:
        told.append(number)
        keeper.end()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, end)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    replaced = keeper.run()
    os.close(int(lock))
    # Whoever asked at the last moment found the lock still held, and so started no other.
    if not told and (replaced or (keeper.was_idle and open_requests(office))):
        life.start_quietly(office)
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stderr.flush()
    os._exit(status)  # Threads may be waiting for Paperclip.

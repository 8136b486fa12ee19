import time

DEADLINE = 180


def wait_for(condition, what="the condition", timeout=DEADLINE, every=0.2):
    """The first true value of `condition`. `what` may be a function, called only on failure."""
    end = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > end:
            raise AssertionError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(every)
    return value

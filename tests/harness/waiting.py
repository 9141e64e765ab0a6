"""Time in tests."""

import time
from datetime import datetime

# Reached only by a failure, so it can be long enough for any loaded machine.
DEADLINE = 60


def wait_for(condition, what=None, timeout=DEADLINE):
    """Returns the first true value of condition()."""
    deadline, pause = time.monotonic() + timeout, 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what or condition}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def stays(condition, duration):
    """Whether condition() remains true for this many seconds."""
    deadline = time.monotonic() + duration
    while time.monotonic() < deadline and condition():
        time.sleep(0.02)
    return bool(condition())


def seconds(text):
    """An RFC 3339 time as a Unix time."""
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()

import time

PATIENCE_SECONDS = 90  # only a hang should ever reach this


def until(condition, seconds=PATIENCE_SECONDS):
    """Wait for the condition to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return result

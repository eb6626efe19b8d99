import time


def wait_until(condition, timeout=10, describe=lambda: "the condition stayed false"):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"after {timeout} s: {describe()}"
        time.sleep(0.01)
    return value

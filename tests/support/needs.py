import os

import pytest


def need(present, reason):
    """Skip where something is missing, except where TEST_EVERYTHING says that nothing may be."""
    if not present:
        (pytest.fail if os.environ.get("TEST_EVERYTHING") else pytest.skip)(reason)
    return present

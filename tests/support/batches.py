from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from django.db import connection

from tests.support.waiting import until


def in_one_batch(batched, *functions):
    """Start each function in a thread once the one before is waiting for `batched`. Returns their futures, done."""

    def run(function):
        with closing(connection):
            return function()

    futures = []
    with ThreadPoolExecutor(len(functions)) as pool, batched._running:
        for function in functions:
            futures.append(pool.submit(run, function))
            until(lambda: len(batched._waiting) == len(futures))
    return futures

"""Threads that stay for the next task, since starting one costs more than much of what it is started for."""

import sys
from concurrent.futures import ThreadPoolExecutor

# With no limit, because a task may wait minutes for a model. It grows only while all its threads are busy.
pool = ThreadPoolExecutor(sys.maxsize, thread_name_prefix="standing")

# For tasks that wait for nothing but the database, so that a burst of them leaves no crowd of threads behind.
FEW = 8
few = ThreadPoolExecutor(FEW, thread_name_prefix="brief")

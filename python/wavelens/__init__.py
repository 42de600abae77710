"""Regions, marks, counters and progress points for the wavelens profiler, and SQL on its recordings.

Outside `wavelens record`, the annotations do nothing.
"""

from wavelens._annotations import (
    counter,
    is_active,
    mark,
    pause,
    paused,
    region,
    resume,
    resumed,
    thread_name,
)
from wavelens._progress import latency, latency_begin, latency_end, progress
from wavelens._query import QueryError, query, query_frame

__version__ = "0.1.0"
__all__ = [
    "QueryError",
    "counter",
    "is_active",
    "latency",
    "latency_begin",
    "latency_end",
    "mark",
    "pause",
    "paused",
    "progress",
    "query",
    "query_frame",
    "region",
    "resume",
    "resumed",
    "thread_name",
]

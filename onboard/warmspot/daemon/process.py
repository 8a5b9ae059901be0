"""Settings of the whole process, for a quick start and a steady frame time."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# The detector gives the interpreter up at each call into a library. By default it may then wait 5 ms.
_SWITCH_S = 0.0005


@contextmanager
def loading_the_daemon() -> Iterator[None]:
    """Wrap the imports in this."""
    # The daemon's own threads fill the cores. A library's pool only makes each frame wait for its slowest.
    for pool in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")
    # Modules are never garbage, and one pass of the collector over them takes longer than a frame.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
    sys.setswitchinterval(_SWITCH_S)

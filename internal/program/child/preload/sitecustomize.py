"""Loaded into each Python process of a supervised program, through PYTHONPATH.

It sends a browser launch to tabstep, keeps asyncio time-outs from firing while
the operator holds the program, and then runs the user's own sitecustomize.
"""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import importlib.machinery
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
# Shorter timers are a library's polling and pacing, which must go on.
SHORTEST_TIMEOUT = 1.0


def held_since(start: float) -> bool:
    """The file has "held", or the time in milliseconds when the last hold ended."""
    try:
        with open(os.path.join(FOLDER, "hold"), encoding="ascii") as file:
            state = file.read()
        return state == "held" or float(state) > start * 1000
    except (OSError, ValueError):
        return False


def lift_timeouts() -> None:
    """Make a timer that overlapped a hold start again instead of firing."""
    call_at: Callable[..., asyncio.TimerHandle] = asyncio.BaseEventLoop.call_at

    def call_at_lifted(
        loop: asyncio.BaseEventLoop,
        when: float,
        callback: Callable[..., object],
        *args: object,
        context: contextvars.Context | None = None,
    ) -> asyncio.TimerHandle:
        delay = when - loop.time()
        if delay < SHORTEST_TIMEOUT * 0.99:
            return call_at(loop, when, callback, *args, context=context)

        def fire(start: float) -> None:
            if handle.cancelled():
                return
            if held_since(start):
                call_at(loop, loop.time() + delay, fire, time.time(), context=context)
            else:
                callback(*args)

        handle = call_at(loop, when, fire, time.time(), context=context)
        return handle

    asyncio.BaseEventLoop.call_at = call_at_lifted  # type: ignore[method-assign,assignment]


def launching_library() -> str:
    """Return "NAME VERSION" for the known library that the program has imported."""
    from importlib import metadata  # slow to import, and needed only at a launch

    if "browser_use" in sys.modules:
        with contextlib.suppress(metadata.PackageNotFoundError):
            return "browser-use " + metadata.version("browser-use")
    return "unknown"


def is_browser_launch(args: Sequence[object]) -> bool:
    flags = {str(arg).partition("=")[0] for arg in args[1:]}
    return "--remote-debugging-port" in flags and not flags.isdisjoint(
        {"--user-data-dir", "--headless", "--no-first-run"}
    )


def catch_launches() -> None:
    start: Callable[..., None] = subprocess.Popen.__init__

    # Any: the options are whatever Popen takes, and are only passed on.
    def start_caught(self: object, args: object, *rest: object, **options: Any) -> None:
        if isinstance(args, (list, tuple)) and is_browser_launch(args):
            args = [os.path.join(FOLDER, "chrome"), *args[1:]]
            options["env"] = {
                **(options.get("env") or os.environ),
                "TABSTEP_LIBRARY": launching_library(),
            }
        start(self, args, *rest, **options)

    subprocess.Popen.__init__ = start_caught  # type: ignore[method-assign]


def run_users_own() -> None:
    """Python loads only the first sitecustomize on its path, which is this one."""
    others = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        module = importlib.util.module_from_spec(spec)
        sys.modules["tabstep_preload"] = sys.modules[__name__]
        sys.modules["sitecustomize"] = module
        spec.loader.exec_module(module)


lift_timeouts()
catch_launches()
# Without the mark, tabstep withdraws a step before the library gives up.
with contextlib.suppress(OSError), open(os.path.join(FOLDER, "preloaded"), "wb"):
    pass
run_users_own()

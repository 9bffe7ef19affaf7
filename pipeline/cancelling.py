"""Stopping all threads of a local run when one fails or the user interrupts. Beam lets each finish its whole share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE_SECONDS = 3


class _CancelledError(Exception):
    """Ends a thread's work because the run has already failed."""


class _Run:
    def __init__(self) -> None:
        self.failure: BaseException | None = None
        self.busy = 0
        self.changed = threading.Condition()

    def check(self) -> None:
        if self.failure is not None:
            raise _CancelledError

    def fail(self, error: BaseException) -> BaseException:
        """Returns the first failure, of which later ones are only the effects."""
        with self.changed:
            self.failure = self.failure or error
            return self.failure

    def count(self, change: int) -> None:
        with self.changed:
            self.busy += change
            self.changed.notify_all()


_current: _Run | None = None


@contextmanager
def cancellable() -> Iterator[Callable[[], None]]:
    """Wrap a DoFn's work on one element. Gives a function to call now and then, which raises once the run is over.

    On a cluster's worker it does nothing, since the engine retries failures and cancels jobs by itself.
    """
    run = _current or _Run()
    run.count(+1)
    try:
        run.check()
        yield run.check
    except Exception as error:
        run.fail(error)
        raise
    finally:
        run.count(-1)


@contextmanager
def local_run() -> Iterator[None]:
    """Wrap a run on threads. If it fails, stops the `cancellable` blocks and raises the error that came first."""
    global _current
    _current = run = _Run()
    try:
        yield
    except BaseException as error:
        first = run.fail(error)
        with run.changed:
            run.changed.wait_for(lambda: not run.busy, _PATIENCE_SECONDS)
        # The failed run stays current, so that a thread that was between two elements stops too.
        raise first from None
    _current = None

"""Processes that verify while the gateway's own process commits.

A worker reads pickled jobs on standard input, and so ends with its parent however that ends.
"""

import gc
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from sunsign.gateway.verifier import Checked, Node, Verifier
from sunsign.gateway.wire.uplinks import Input, Ports


class _Worker:
    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._nodes_sent = 0
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pipesize=1 << 20,
            start_new_session=True,  # Ctrl-C is for the parent, which finishes its batch
        )

    def check(self, changes: list[Node], inputs: Sequence[Input]) -> list[Checked]:
        assert self._process.stdin and self._process.stdout
        news = changes[self._nodes_sent :]
        self._nodes_sent += len(news)
        self._process.stdin.write(pickle.dumps((self._ports, news, inputs)))
        self._process.stdin.flush()
        results: list[Checked] = pickle.load(self._process.stdout)
        return results

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


class Workers:
    """Up to `count` workers, started on demand. `changes` is the growing list of enrolments."""

    def __init__(self, count: int, ports: Ports, changes: list[Node]) -> None:
        self._ports = ports
        self._changes = changes
        self._threads = ThreadPoolExecutor(count)
        self._workers: dict[int, _Worker] = {}

    def submit(self, inputs: Sequence[Input]) -> Future[list[Checked] | None]:
        """The result is None if the worker died; the next job starts another."""
        return self._threads.submit(self._check, inputs)

    def _check(self, inputs: Sequence[Input]) -> list[Checked] | None:
        thread = threading.get_ident()
        try:
            if thread not in self._workers:
                self._workers[thread] = _Worker(self._ports)
            return self._workers[thread].check(self._changes, inputs)
        except (OSError, EOFError, pickle.UnpicklingError):
            if worker := self._workers.pop(thread, None):
                worker.close()
            return None

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            worker.close()


def _serve() -> None:
    gc.set_threshold(100_000)  # a job is many objects and few cycles
    verifier = None
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            ports, nodes, inputs = pickle.load(sys.stdin.buffer)
            verifier = verifier or Verifier(ports)
            verifier.update(nodes)
            sys.stdout.buffer.write(pickle.dumps(verifier.check(inputs)))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()

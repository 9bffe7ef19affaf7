"""Environments, servers and processes for the tests on a real engine."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pyarrow.parquet as pq

CHECKOUT = Path(__file__).parents[2]
PATIENCE_SECONDS = 600
_PIPED = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


@dataclass(frozen=True)
class Installation:
    """A virtual environment. Its commands run outside the checkout, so they import only what is installed."""

    prefix: Path
    home: Path

    @classmethod
    def create(cls, home, *requirements):
        uv("venv", "--python", sys.executable, home / "venv")
        uv("pip", "install", "--python", home / "venv", *requirements)
        installation = cls(home / "venv", home)
        # The first import compiles Beam's modules, and Prism gives a worker only a minute to start.
        installation.run("python", "-c", "import apache_beam.runners.worker.sdk_worker_main")
        return installation

    def run(self, *command):
        with _ending(self.popen(*command, **_PIPED)) as process:
            return finish(process, 0)

    def popen(self, *command, variables=(), **options):
        path = f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, **dict(variables)}
        return subprocess.Popen(list(map(str, command)), env=environment, cwd=self.home, text=True, **options)

    @contextmanager
    def start(self, *arguments, variables=()):
        """`nerlib` in the background, with its two outputs piped together."""
        with _ending(self.popen("nerlib", *arguments, variables=variables, **_PIPED)) as process:
            yield process

    def nerlib(self, *arguments, status=0, variables=()):
        """Run `nerlib`, check its exit status, and give what it printed."""
        with self.start(*arguments, variables=variables) as process:
            return finish(process, status)

    @contextmanager
    def serve(self, port, *command, variables=()):
        """A server, once it listens on `port`. It logs to a file in `home`."""
        with (
            open(self.home / f"server-{port}.log", "w") as log,
            _ending(self.popen(*command, variables=variables, stdout=log, stderr=log)) as process,
        ):
            wait_until(lambda: any(address.port == port for address in listening(process)), process)
            yield process


@dataclass(frozen=True)
class Cluster:
    """A job server, and a pool that starts a Python worker process for each job."""

    options: list[str]
    server: subprocess.Popen
    pool: subprocess.Popen

    def workers(self):
        return [child for child in psutil.Process(self.pool.pid).children() if child.status() != psutil.STATUS_ZOMBIE]


@contextmanager
def _ending(process):
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for member in _family(process):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()


def _family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def listening(process):
    """The addresses on which a process or its descendants listen."""
    addresses = []
    for member in _family(process):
        with suppress(psutil.NoSuchProcess):
            addresses += [each.laddr for each in member.net_connections() if each.status == psutil.CONN_LISTEN]
    return addresses


def finish(process, status):
    output, _ = process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == status, output
    assert "Traceback" not in output, output
    return output


def wait_until(condition, process):
    """Wait for something that `process` is to bring about."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert process.poll() is None, f"{process.args} ended: {process.communicate()[0]}"
        assert time.monotonic() < deadline, f"still waiting for {process.args}"
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def read_parts(folder):
    """Each part's rows, by its name."""
    return {path.name: pq.read_table(path) for path in sorted(folder.glob("part-*.parquet"))}


def read_documents(folder):
    """The text and entities of all rows in the input's order, for comparing jobs that read it from different places."""
    return (
        pq.read_table(folder).sort_by([("source", "ascending"), ("offset", "ascending")]).select(["text", "entities"])
    )

"""Beam's pool of Python worker processes, on loopback: its own entry point listens on every interface.

Arguments: the port and, optionally, the boot loader that starts each worker.
"""

import sys

from apache_beam.runners.worker.worker_pool_main import BeamFnExternalWorkerPoolServicer

port, *boot_loader = sys.argv[1:]
_, server = BeamFnExternalWorkerPoolServicer.start(
    use_process=True, host="127.0.0.1", port=int(port), container_executable=next(iter(boot_loader), None)
)
server.wait_for_termination()

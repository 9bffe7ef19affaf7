"""One S3 client for a process.

Beam makes a new one for every operation, even `exists`. Each costs a tenth of a second of CPU, which would be a large
share of a part's time, and hours to resume a job with many parts.
"""

import copy
import logging
import threading
from typing import Any

from apache_beam.io.aws import s3io


class _SharedClients:
    """Stands in for Beam's class of clients. Copies share boto3's client, which is thread-safe, but not a download."""

    def __init__(self, make: Any) -> None:
        self._make, self._lock = make, threading.Lock()
        self._options = self._unused = None

    def __call__(self, options: Any) -> Any:
        with self._lock:
            if options is not self._options:
                self._unused, self._options = self._make(options=options), options
            return copy.copy(self._unused)


def share_s3_client() -> None:
    if s3io.BOTO3_INSTALLED:
        s3io.boto3_client.Client = _SharedClients(s3io.boto3_client.Client)
        # More threads than the client keeps connections for is no fault.
        logging.getLogger("urllib3.connectionpool").addFilter(lambda record: "pool is full" not in str(record.msg))

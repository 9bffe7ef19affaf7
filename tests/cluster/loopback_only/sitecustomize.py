"""With this folder on PYTHONPATH, Python reaches loopback alone. Each host that it asks for is logged to $HOSTS_LOG."""

import os
import sys


def _check(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    with open(os.environ["HOSTS_LOG"], "a") as log:
        print(host, file=log)
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise PermissionError(f"{host} is not loopback")


sys.addaudithook(_check)

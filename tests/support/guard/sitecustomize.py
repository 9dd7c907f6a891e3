"""Python loads this in each process that a test starts. It refuses all but loopback."""

import os
import sys

LOOPBACK = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", "::")


def refuse(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if (host.decode() if isinstance(host, bytes) else host) not in LOOPBACK:
        with open(os.environ["TEST_NETWORK_ESCAPES"], "a") as escapes:  # noqa: PTH123
            print(host, file=escapes)
        raise PermissionError(f"Tests may reach only loopback, not {host}")


sys.addaudithook(refuse)

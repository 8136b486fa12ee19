"""`python -I -S relay.py SOCKET`: joins standard input and output to a socket. It runs inside the sandbox."""

import os
import socket
import sys
import threading


def main(path: str) -> None:
    server = socket.socket(socket.AF_UNIX)
    server.connect(path)

    def send() -> None:
        while chunk := os.read(0, 65536):
            server.sendall(chunk)
        server.shutdown(socket.SHUT_WR)

    threading.Thread(target=send, daemon=True).start()
    while chunk := server.recv(65536):
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(sys.argv[1])

"""Talking to the daemon below the level of one request and its reply."""

import json
from http.client import HTTPResponse

from harness.network import Response, connect


def send(address, data):
    client = connect(address)
    client.sendall(data)
    return client


def begin_get(address, path, headers=""):
    return send(address, f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())


def open_reply(client):
    reply = HTTPResponse(client)
    reply.begin()
    return reply


def read_reply(client):
    with open_reply(client) as reply:
        return Response(reply.status, reply.headers, reply.read())


def is_closed(client):
    """Waits until the daemon closes the connection or speaks."""
    try:
        return client.recv(1) == b""
    except ConnectionResetError:
        return True


class Events:
    """A live stream of events, as an iterator and a context manager."""

    def __init__(self, address, query="", headers=""):
        self.client = begin_get(address, "/v1/events" + query, headers)
        self.reply = open_reply(self.client)
        assert next(self)["event"] == "hello"

    def __iter__(self):
        return self

    def __next__(self):
        return json.loads(self.reply.readline())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.reply.close()
        self.client.close()


def metrics(daemon):
    """Each sample's value, by its name and labels as written."""
    lines = daemon.http("GET", "/metrics").text.splitlines()
    return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2])
            for line in lines if not line.startswith("#")}

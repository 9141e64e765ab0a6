"""Runs the real binaries for tests, benchmarks and the demo."""

from harness.daemon import Daemon
from harness.network import free_port, http, make_certificate
from harness.programs import BUILD, SOURCE, binary, run, shared_file, syncronctl
from harness.waiting import seconds, stays, wait_for

__all__ = ["BUILD", "SOURCE", "Daemon", "binary", "free_port", "http", "make_certificate", "run",
           "seconds", "shared_file", "stays", "syncronctl", "wait_for"]

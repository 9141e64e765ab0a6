"""Runs the real binaries for tests, benchmarks and the demo."""

from harness.daemon import Daemon
from harness.jobs import add_chains, add_jobs, rule_due_in
from harness.network import free_port, http, make_certificate
from harness.programs import BUILD, SOURCE, binary, run, shared_file, syncronctl
from harness.waiting import seconds, stays, wait_for

__all__ = ["BUILD", "SOURCE", "Daemon", "add_chains", "add_jobs", "binary", "free_port", "http",
           "make_certificate", "rule_due_in", "run", "seconds", "shared_file", "stays",
           "syncronctl", "wait_for"]

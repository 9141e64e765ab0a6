"""Is the daemon on time, and is it still when there is nothing to do?"""

import math
import time

from bench.report import Figure
from harness import Daemon, add_chains, rule_due_in, wait_for
from harness.jobs import section
from sim.fivetran import Fivetran

LIST = "/v1/connections"


def sleep_until(moment):
    time.sleep(max(0, moment - time.time()))


def lateness(fivetran, job, due):
    """Milliseconds from a job's due time to the first request that can have been for it."""
    return 1000 * min(request.time - due for request in fivetran.seen("GET")
                      if request.time >= due and request.path.endswith((job, "/connections")))


def punctuality():
    """A hundred jobs, each due in a second of its own."""
    with Fivetran() as fivetran:
        dues, text, due = {}, "", time.time() + 15
        for job in (f"job{number:03}" for number in range(100)):
            rule, due = rule_due_in(due + 0.5 - time.time(), shortest_period=400)
            dues[job] = due
            text += section(fivetran.add(job).id, schedule=rule)
        with Daemon(text, fivetran) as daemon:
            daemon.start()
            sleep_until(due + 1)
        delays = sorted(lateness(fivetran, job, due) for job, due in dues.items())
    p99 = delays[math.ceil(0.99 * len(delays)) - 1]
    return [Figure("A due job's first request, p99", p99, 10, "ms")]


def idle():
    """After a run has ended, with no watchdog and no heartbeat."""
    with Fivetran() as fivetran:
        text, _ = add_chains(fivetran, 100, 1, schedule=rule_due_in(3000)[0])
        with Daemon(text, fivetran) as daemon:
            daemon.start().run("c0_0")
            time.sleep(10)

            def counts():
                return len(fivetran.requests), daemon.read_proc("status", "voluntary_ctxt_switches")

            before = counts()
            time.sleep(120)
            requests, wakeups = (after - first for first, after in zip(before, counts()))
    return [Figure("Idle for two minutes: requests", requests, 0),
            Figure("Idle for two minutes: wake-ups", wakeups, 0)]


def burst():
    with Fivetran(latency=0.05) as fivetran:
        rule, due = rule_due_in(3)
        text, _ = add_chains(fivetran, 1000, 1, schedule=rule)
        connectors = fivetran.connectors.values()
        for connector in connectors:
            connector.duration = None
        with Daemon(text, fivetran) as daemon:
            daemon.start()
            wait_for(lambda: all(connector.syncs for connector in connectors), "every trigger")
        last = max(connector.syncs[0].requested for connector in connectors)
    return [Figure("1,000 jobs due at once, all triggered", last - due, 4, "s")]


def lateness_behind_list(head_start):
    """Releases one account's list this long before a job of another account is due."""
    with Fivetran() as large, Fivetran() as small:
        text, _ = add_chains(large, 1000, 1, account="large")
        for connector in large.connectors.values():
            connector.paused = True  # No triggers, which would keep the simulators busy.
            connector.config["reports"] = [{"table": f"report_{n}", "fields": ["date", "clicks"]}
                                           for n in range(70)]
        stall = large.fault("GET", LIST, hang=True, after=True)
        rule, due = rule_due_in(2)
        text += section(small.add("due").id, schedule=rule)
        with Daemon(f"[fivetran large]\nurl = {large.url}\n{text}", small) as daemon:
            daemon.start().post("/v1/run", {"jobs": list(large.connectors)})
            daemon.wait_for(lambda: stall.hits, "the list")
            assert time.time() < due - head_start, "this machine is too busy to measure on"
            sleep_until(due - head_start)
            stall.clear()
            daemon.wait_for(small.triggers, "the due job")
        return lateness(small, "due", due), len(large.seen("GET", LIST)[0].reply.body)


def big_list():
    worst, size = max(lateness_behind_list(step * 0.015) for step in range(8))
    return [Figure(f"A due job's lateness behind a list of {size / 1e6:.1f} MB, worst of 8", worst,
                   100, "ms")]

"""How the cost of each verb and endpoint grows with the jobs: processor time, on both sides."""

import resource
import subprocess
import time

from bench.scale import worst_growth
from harness import Daemon, binary, free_port, http
from harness.programs import environment
from sim.fivetran import Fivetran
from sim.receivers import Receivers

TOKEN = "0123456789abcdef"
SHAPES = {
    "wide": lambda count: (f"[job source_{{item}}]\nfor_each = 1..{count - 1}\n"
                           "connector = Warehouse/c{item}\n"
                           "[job last]\nconnector = c0\nafter = source_*\n"),
    "deep": lambda count: "".join(
        ["[job source_1]\nconnector = c1\n[job step_2]\nconnector = c2\nafter = source_1\n",
         *(f"[job step_{n}]\nconnector = c{n}\nafter = step_{n - 1}\n" for n in range(3, count)),
         f"[job last]\nconnector = c0\nafter = step_{count - 1}\n"]),
}
OFFLINE = ["check --strict", "check --online", "init --new", "probe Warehouse/c1", "graph", "plan"]
# In this order they start nothing. A path is asked for by a user, on [http].
LIVE = ["hold *", "run source_*", "why last", "status *1", "/v1/deadlines", "/v1/session",
        "cancel *", "mark source_* succeeded", "cancel --group Warehouse", "report",
        "history --actions", "reload", "notify test"]
ROUNDS = 3


def configuration(jobs, port, receivers):
    """`jobs` ends with the one that gets the deadline, which is half a day away."""
    return f"""{jobs}ready_by = 0 {(time.gmtime().tm_hour + 12) % 24} * * *
[defaults]\nexcept = closed\nblackout = closed
[calendar closed]\ndays = 2020-12-24..2020-12-26
[notify team]\nurl = {receivers.url}/slack\nformat = slack\njobs = *\non = late
[http]\nlisten = {port}
[user olga]\ntoken_file = olga\nmay = operate\njobs = *
"""


def settled_seconds(daemon):
    """Its processor time, once it has done what a request left it to do."""
    seconds = None
    while seconds != (seconds := daemon.cpu_seconds):
        time.sleep(0.05)
    return seconds


def cost(daemon, port, row):
    """In seconds, of syncronctl and of the daemon if it runs."""
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        client = usage.ru_utime + usage.ru_stime
        return client + (settled_seconds(daemon) if daemon.process else 0)

    before = spent()
    if row.startswith("/"):
        assert http(port, "GET", row, None, {"Authorization": f"Bearer {TOKEN}"}).status == 200
    else:
        place = ["-s", daemon.socket] if daemon.process else ["-c", daemon.config]
        done = subprocess.run([binary("syncronctl"), *place, *row.split()], env=environment(),
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        assert done.returncode == 0, f"{row}: {done.stderr[-1000:]}"
    return spent() - before


def measure(shape, count):
    with Fivetran(quota=10**7) as fivetran, Receivers() as receivers:
        fivetran.keep_log = False
        for number in range(count):
            fivetran.add(f"c{number}", duration=None, config={})
        port = free_port()
        with Daemon(configuration(SHAPES[shape](count), port, receivers), fivetran,
                    {"olga": TOKEN}) as daemon:
            offline = {row: cost(daemon, port, row) for row in OFFLINE}
            daemon.start()
            return {**offline, **{row: cost(daemon, port, row) for row in LIVE}}


def least_costs(shape, count):
    """A forecast, or other work on the machine, may fall into any one try."""
    rounds = [measure(shape, count) for _ in range(ROUNDS)]
    return {row: min(costs[row] for costs in rounds) for row in rounds[0]}


def growth():
    return [worst_growth(f"jobs, {shape}, for each verb", least_costs(shape, 1000),
                         least_costs(shape, 10_000)) for shape in SHAPES]

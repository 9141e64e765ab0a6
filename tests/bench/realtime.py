"""The short workloads, played by real daemons side by side, each with its own simulator."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench.report import Figure
from harness import Daemon, add_chains, free_port, rule_due_in, wait_for
from sim.fivetran import Fivetran

LATENCY = 0.05
LINKS = 3
PATIENCE = 600
# Chains, whether webhooks arrive, and daemons: a lone chain has only two hand-overs to average.
WORKLOADS = {"chains": (20, False, 8), "single": (1, False, 120), "hooked": (20, True, 3)}


@dataclass
class Trial:
    handover: float
    requests: float
    cpu: float


class Result:
    def __init__(self, name, trials):
        samples = [[trial.handover for trial in trials], [trial.requests for trial in trials]]
        self.name, self.daemons = name, len(trials)
        self.means = [statistics.mean(sample) for sample in samples]
        self.errors = [statistics.stdev(sample) / len(sample) ** 0.5 for sample in samples]
        self.cpu = statistics.mean(trial.cpu for trial in trials)

    def agrees_with(self, simulated):
        return all(abs(mean - model) <= 0.1 * model + 2 * error
                   for mean, error, model in zip(self.means, self.errors, simulated))


def play(chain_count, hooked, seed):
    chance = random.Random(seed)
    with Fivetran(latency=LATENCY) as fivetran:
        rule, _ = rule_due_in(5 + chance.uniform(0, 8))
        text, chains = add_chains(fivetran, chain_count, LINKS, schedule=rule)
        connectors = fivetran.connectors.values()
        for connector in connectors:
            connector.duration = chance.uniform(20, 60)
        if hooked:
            port = free_port()
            text += f"[webhook]\nlisten = {port}\nsecret_file = hook.secret\n"
            fivetran.add_webhook(f"http://127.0.0.1:{port}/fivetran", secret="bench-hook-secret")

        with Daemon(text, fivetran, files={"hook.secret": "bench-hook-secret"}) as daemon:
            daemon.start()
            wait_for(lambda: all(each.syncs and each.syncs[0].end for each in connectors),
                     "the last sync", PATIENCE)
            while sum(daemon.get("/v1/health")["counts"][key] for key in ("waiting", "running")):
                time.sleep(1)
            assert [run["state"] for run in daemon.runs()] == ["succeeded"] * len(connectors)
            cpu = daemon.cpu_seconds

        delays = [link.syncs[0].requested - upstream.syncs[0].end
                  for chain in chains for upstream, link in zip(chain, chain[1:])]
        return Trial(statistics.mean(delays), len(fivetran.requests) / len(connectors), cpu)


def measure(name):
    """Returns a Result, and a list of any further figures."""
    chain_count, hooked, daemons = WORKLOADS[name]
    with ThreadPoolExecutor(daemons) as pool:
        result = Result(name, list(pool.map(lambda seed: play(chain_count, hooked, seed),
                                            range(daemons))))
    return result, [Figure("CPU for chains", result.cpu, 0.5, "s")] if name == "chains" else []

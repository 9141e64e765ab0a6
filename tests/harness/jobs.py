"""Writes [job] sections."""

import itertools
import math
import time


def section(name, **keys):
    """A job on the connector of the same name, unless `connector` says otherwise."""
    lines = "".join(f"{key} = {value}\n" for key, value in {"connector": name, **keys}.items())
    return f"[job {name}]\n{lines}\n"


def add_jobs(fivetran, **upstreams):
    """Adds a connector for each job, and returns their sections: add_jobs(fivetran, a="", b="a")"""
    for name in upstreams:
        fivetran.add(name)
    return "".join(section(name, after=after) if after else section(name)
                   for name, after in upstreams.items())


def add_chains(fivetran, count, length, **head_keys):
    """Adds chains of connectors. Returns their jobs' sections, and a list of each chain."""
    chains = [[fivetran.add(f"c{chain}_{link}") for link in range(length)]
              for chain in range(count)]
    sections = [section(chain[0].id, **head_keys) for chain in chains]
    sections += [section(link.id, after=upstream.id)
                 for chain in chains for upstream, link in zip(chain, chain[1:])]
    return "".join(sections), chains


def rule_due_in(delay, shortest_period=3600, longest_period=100_000):
    """Returns a schedule that next fires in about `delay` seconds, and the time of that fire."""
    for due in itertools.count(math.ceil(time.time() + delay)):
        for period in range(shortest_period, longest_period):
            if due % period == 0:
                return f"@every {period}s", due

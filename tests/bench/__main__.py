"""Prints each performance figure beside its target, and fails if one is missed."""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench import chart, commands, deadlines, realtime, report, scale, timing, verbs
from harness import SOURCE, binary

CHART = SOURCE / "docs/performance.svg"
DEADLINES_CHART = SOURCE / "docs/deadlines.svg"
# These mostly wait, so they run side by side, with the real-time workloads.
WAITING = {"punctuality": timing.punctuality, "idle": timing.idle}
# These need the processors, or the shared libraries' pages, to themselves.
SOLITARY = {"burst": timing.burst, "list": timing.big_list, "configuration": scale.configuration,
            "jobs": scale.jobs, "history": scale.history, "commands": commands.overhead,
            "forecast": deadlines.forecast, "verbs": verbs.growth}
SECTIONS = ["simulated", "deadlines", *realtime.WORKLOADS, *WAITING, *SOLITARY]


def parse_sections():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"of {', '.join(SECTIONS)}; all by default")
    sections = parser.parse_args().sections
    for unknown in set(sections) - set(SECTIONS):
        parser.error(f"no section '{unknown}'; there are {', '.join(SECTIONS)}")
    return sections or SECTIONS


def announce(*names):
    if names:
        print(f"Measuring: {', '.join(names)}", file=sys.stderr, flush=True)


def hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}, "
            f"at a load of {os.getloadavg()[0]:.1f}")


def simulate(*names):
    """These workloads, or all."""
    announce("simulated")
    return json.loads(subprocess.check_output([binary("tests/world/bench"), "--json", *names]))


def main():
    sections = parse_sections()
    real, waiting, solitary = ([name for name in group if name in sections]
                               for group in (realtime.WORKLOADS, WAITING, SOLITARY))
    print(f"On {hardware()}", flush=True)
    workloads = simulate() if "simulated" in sections else simulate(*real) if real else []
    results, figures = [], []

    announce(*real, *waiting)
    with ProcessPoolExecutor(len(SECTIONS)) as pool:
        others = [pool.submit(WAITING[name]) for name in waiting]
        for result, more in pool.map(realtime.measure, real):
            results.append(result)
            figures += more
        for other in others:
            figures += other.result()
    for name in solitary:
        announce(name)
        figures += SOLITARY[name]()

    missed = 0
    if "deadlines" in sections:
        announce("deadlines")
        rows = deadlines.measure()
        missed += deadlines.print_rows(rows)
        DEADLINES_CHART.write_text(deadlines.draw(rows))
        print(f"  The chart is {DEADLINES_CHART.relative_to(SOURCE)}.")
    if "simulated" in sections:
        missed += report.print_simulated(workloads)
        CHART.write_text(chart.draw([each for each in workloads if each["target"]]))
        print(f"  The chart is {CHART.relative_to(SOURCE)}.")
    if results:
        missed += report.print_real(results, workloads)
    if figures:
        missed += report.print_figures(figures)
    print(f"\nRows that miss their target: {missed}" if missed else "\nEvery target is met.")
    return bool(missed)


sys.exit(main())

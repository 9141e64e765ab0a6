"""The figures, and their tables."""

import operator
from dataclasses import dataclass

BASELINES = {"poll_15s": "Fixed 15 s (models Airflow)", "poll_5s": "Fixed 5 s (models Kestra)"}
MISSED = "MISSED"


@dataclass
class Figure:
    """A measurement that must not exceed its target."""

    name: str
    value: float
    target: float
    unit: str = ""


def verdict(met):
    return "met" if met else MISSED


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def pair(delay, requests):
    return f"{delay:6.2f} s {requests:6.1f}"


def costs(result):
    return result["handover_s"], result["requests_per_sync"]


def print_table(title, header, rows):
    """Returns how many rows missed their target."""
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    print(f"\n{title}\n")
    for row in [header, ["-" * width for width in widths], *rows]:
        print("  " + "   ".join(map(str.ljust, row, widths)).rstrip(), flush=True)
    return sum(MISSED in row for row in rows)


def print_simulated(workloads):
    def row(workload):
        target = pair(*costs(workload["target"])) if workload["target"] else "see below"
        return [workload["name"], pair(*costs(workload["syncron"])), target,
                *(pair(*costs(workload[key])) for key in BASELINES), verdict(workload["met"])]

    missed = print_table("In simulated time: mean hand-over delay, and requests per sync",
                         ["Workload", "Syncron", "Target", *BASELINES.values(), ""],
                         [row(workload) for workload in workloads])
    print("\n  Where there is no target, it may not be worse than the 15 s poller on both numbers.")
    return missed


def print_real(results, workloads):
    def row(result):
        [workload] = (each for each in workloads if each["name"] == result.name)
        model, target = costs(workload["syncron"]), costs(workload["target"])
        return [result.name, str(result.daemons), pair(*result.means), pair(*result.errors),
                pair(*target), verdict(all(map(operator.le, result.means, target))),
                pair(*model), verdict(result.agrees_with(model))]

    missed = print_table("The real binaries in real time",
                         ["Workload", "Runs", "Syncron", "Standard error", "Target", "",
                          "Simulated", "Agreement"], [row(result) for result in results])
    print("\n  The two agree when they differ by no more than 10% plus two standard errors.")
    return missed


def print_figures(figures):
    return print_table("The daemon itself", ["Figure", "Measured", "Target", ""], [
        [figure.name, f"{number(figure.value)} {figure.unit}",
         f"{number(figure.target)} {figure.unit}", verdict(figure.value <= figure.target)]
        for figure in figures])

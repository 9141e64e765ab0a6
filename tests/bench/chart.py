"""Draws hand-over delay against requests per sync, as SVG."""

import math

from bench.report import BASELINES, costs

WIDTH, HEIGHT = 760, 500
LEFT, RIGHT, TOP, BOTTOM = 64, 736, 84, 444
# A label, a colour and a marker, which differ in shape too for those who see no colour.
SERIES = {
    "syncron": ("Syncron", "#0a66c2", "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0"),
    "poll_15s": (BASELINES["poll_15s"], "#d9730d", "m-4.5-4.5h9v9h-9z"),
    "poll_5s": (BASELINES["poll_5s"], "#8a63b8", "m0-6l6 10.5h-12z"),
}


class Axis:
    """Logarithmic, between the round numbers that enclose the values."""

    def __init__(self, values, start, end):
        steps = [digit * 10.0**power for power in range(-3, 5) for digit in (1, 2, 5)]
        low = max(step for step in steps if step <= min(values) / 1.2)
        high = min(step for step in steps if step >= max(values))
        self.ticks = [step for step in steps if low <= step <= high]
        self._place = lambda v: start + (end - start) * math.log(v / low) / math.log(high / low)

    def __call__(self, value):
        return round(self._place(value), 1)


def text(x, y, words, anchor="start", more=""):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{more}>{words}</text>'


def marker(key, x, y):
    _, colour, shape = SERIES[key]
    return f'<path d="M{x} {y}{shape}" fill="{colour}" stroke="#fff"/>'


def frame(x_axis, y_axis):
    yield f'<rect width="{WIDTH}" height="{HEIGHT}" rx="8" fill="#fff"/>'
    yield text(LEFT, 30, "Delay and cost on each workload: lower and further left is better",
               more=' font-size="16" font-weight="600"')
    for key, x in zip(SERIES, (LEFT + 6, LEFT + 110, LEFT + 330)):
        yield marker(key, x, 56)
        yield text(x + 12, 60, SERIES[key][0])
    for tick in x_axis.ticks:
        yield f'<path d="M{x_axis(tick)} {TOP}V{BOTTOM}" stroke="#ebedf0"/>'
        yield text(x_axis(tick), BOTTOM + 18, f"{tick:g}", "middle")
    for tick in y_axis.ticks:
        yield f'<path d="M{LEFT} {y_axis(tick)}H{RIGHT}" stroke="#ebedf0"/>'
        yield text(LEFT - 8, y_axis(tick) + 4, f"{tick:g}", "end")
    yield text((LEFT + RIGHT) / 2, HEIGHT - 14, "Requests per sync", "middle")
    yield text(-(TOP + BOTTOM) / 2, 20, "Mean hand-over delay, in seconds", "middle",
               ' transform="rotate(-90)"')


def draw(workloads):
    delays, requests = zip(*(costs(workload[key]) for workload in workloads for key in SERIES))
    x_axis, y_axis = Axis(requests, LEFT, RIGHT), Axis(delays, BOTTOM, TOP)
    lines, marks = [], []
    for workload in workloads:
        points = {key: (x_axis(workload[key]["requests_per_sync"]),
                        y_axis(workload[key]["handover_s"])) for key in SERIES}
        x, y = points["syncron"]
        lines += [f'<path d="M{x} {y}L{points[key][0]} {points[key][1]}" '
                  f'stroke="{SERIES[key][1]}" stroke-opacity=".25"/>' for key in BASELINES]
        marks += [marker(key, *point) for key, point in points.items()]
        marks.append(text(x - 10, y + 4, workload["name"], "end", ' font-weight="600"'))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
        'font-family="system-ui, sans-serif" font-size="13" fill="#24292f" role="img">',
        "<title>Hand-over delay against requests per sync</title>",
        *frame(x_axis, y_axis), *lines, *marks, "</svg>\n"])

"""Latency over time, with the faults shaded, as SVG."""

import math

from history import History

WIDTH, HEIGHT, MARGIN = 1200, 420, 60
COLOURS = {"ok": "#2b6cb0", "unknown": "#dd6b20", "fail": "#c53030"}


def draw(history: History, title: str) -> str:
    span = max([1, *(op.end for op in history.operations)])

    def x(moment: float) -> float:
        return round(MARGIN + (WIDTH - 2 * MARGIN) * moment / span, 1)

    def y(seconds: float) -> float:
        decades = math.log10(min(max(seconds, 0.001), 10) * 1000)
        return round(HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * decades / 4, 1)

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
             'font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{MARGIN}" y="28" font-size="15">{title}</text>']
    for number, fault in enumerate(history.faults):
        parts += [f'<rect x="{x(fault.start)}" y="{y(10)}" width="{x(fault.end) - x(fault.start)}" '
                  f'height="{y(0) - y(10)}" fill="#718096" opacity="0.18"/>',
                  f'<text x="{x(fault.start) + 2}" y="{y(10) + 11 * (1 + number % 3)}" '
                  f'font-size="10" fill="#4a5568">{fault.name}</text>']
    for seconds, label in (0.001, "1 ms"), (0.01, "10 ms"), (0.1, "100 ms"), (1, "1 s"):
        parts += [f'<path d="M{x(0)} {y(seconds)}H{x(span)}" stroke="#cbd5e0"/>',
                  f'<text x="{x(0) - 6}" y="{y(seconds) + 4}" text-anchor="end">{label}</text>']
    for tick in range(0, int(span) + 1, max(1, int(span) // 10)):
        parts.append(f'<text x="{x(tick)}" y="{y(0) + 20}" text-anchor="middle">{tick} s</text>')
    for op in history.operations:
        parts.append(f'<circle cx="{x(op.start)}" cy="{y(op.end - op.start)}" r="1.8" '
                     f'fill="{COLOURS[op.outcome]}"/>')
    for place, (outcome, colour) in enumerate(COLOURS.items()):
        parts.append(f'<text x="{WIDTH - 300 + 90 * place}" y="28" fill="{colour}">'
                     f'● {outcome}</text>')
    return "\n".join([*parts, "</svg>\n"])

"""Draw the figures, as SVG files."""

import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure as Page  # type: ignore[import]

from figures import FOLDER, Figures, show

BARS = {
    "versus": ["2,000 sbatch", "array of 10,000", "held, 1 at once", "held, 16 at once",
               "first instruction", "failover after a crash"],
    "scale": ["qsub", "qstat ID", "refill", "head's memory", "crash at scale", "restart"],
}
LINES = ["soak: memory", "soak: disk", "soak: descriptors"]
OURS, OTHERS = "#2563eb", "#94a3b8"


def draw_bars(figures: Figures, names: list[str]) -> Page:
    page = Page(figsize=(10, 4.2), layout="constrained")
    for name, plot in zip(names, page.subplots(2, 3).flat):
        figure = figures[name]
        conditions = list(figure.samples)[::-1]
        medians = [figure.median(condition) for condition in conditions]
        bars = plot.barh(conditions, medians, color=[
            OTHERS if condition.startswith(("Slurm", "xargs", "floor")) else OURS
            for condition in conditions])
        plot.bar_label(bars, [show(median) for median in medians], padding=3)
        plot.set(title=f"{name} ({figure.unit})", xticks=[], xlim=(0, 1.3 * max(medians)))
        plot.spines[["top", "right", "bottom"]].set_visible(False)
    return page


def draw_soak(figures: Figures) -> Page:
    page = Page(figsize=(10, 2.6), layout="constrained")
    for name, plot in zip(LINES, page.subplots(1, 3)):
        figure = figures[name]
        for who, samples in figure.samples.items():
            plot.plot([1000 * (i + 1) / len(samples) for i in range(len(samples))], samples,
                      label=who)
        plot.set(title=f"{name} {figure.unit and f'({figure.unit})'}", xlabel="thousand jobs")
        plot.set_ylim(bottom=0)
        plot.legend(frameon=False)
    return page


def draw(figures: Figures) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    pages = {name: draw_bars(figures, names) for name, names in BARS.items()
             if figures.keys() >= set(names)}
    if figures.keys() >= set(LINES):
        pages["soak"] = draw_soak(figures)
    for name, page in pages.items():
        page.savefig(FOLDER / f"{name}.svg", metadata={"Date": None, "Creator": None})
        print(f"drew {FOLDER / name}.svg")

"""What has been measured: kept in one file, so that the parts can run on different days."""

import json
import statistics
from dataclasses import asdict, dataclass, field

from cluster import BUILD

FOLDER = BUILD / "bench"
FILE = FOLDER / "figures.json"


def percentile(samples: list[float], share: float) -> float:
    return sorted(samples)[min(int(share * len(samples)), len(samples) - 1)]


def show(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


@dataclass
class Figure:
    """One quantity, with its samples under each condition: a scheduler, or a size."""

    unit: str
    samples: dict[str, list[float]] = field(default_factory=dict)

    def median(self, condition: str) -> float:
        return statistics.median(self.samples[condition])

    def tell(self, condition: str) -> str:
        samples = self.samples[condition]
        text = f"{show(self.median(condition))} {self.unit}"
        if len(samples) > 1:
            text += f" ({show(min(samples))} to {show(max(samples))}"
            text += f", p99 {show(percentile(samples, 0.99))}" if len(samples) >= 100 else ""
            text += f", n={len(samples)})"
        return text


class Figures(dict[str, Figure]):
    def __init__(self) -> None:
        stored = json.loads(FILE.read_text()) if FILE.exists() else {}
        super().__init__({name: Figure(**figure) for name, figure in stored.items()})
        self.fresh: set[tuple[str, str]] = set()

    def add(self, name: str, unit: str, condition: str, *samples: float) -> None:
        """The first samples of a run replace those of the last."""
        figure = self.setdefault(name, Figure(unit))
        if (name, condition) not in self.fresh:
            figure.samples[condition] = []
        self.fresh.add((name, condition))
        figure.samples[condition] += samples
        print(f"  {name}, {condition}: {figure.tell(condition)}", flush=True)
        FOLDER.mkdir(exist_ok=True)
        FILE.write_text(json.dumps({name: asdict(figure) for name, figure in self.items()}))

import time
from pathlib import Path

HERE = Path(__file__).parent


def square(number: int) -> int:
    (HERE / "begun").touch()
    while not (HERE / "gate").exists():
        time.sleep(0.05)
    return number * number

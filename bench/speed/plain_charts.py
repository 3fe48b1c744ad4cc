"""What a user might write in place of `lsqbench report`: `python bench/speed/plain_charts.py REPORT_FOLDER`.

It draws as many charts as the report has, each as SVG and PNG, and no verdict, table or page.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd


def draw(folder: Path) -> None:
    table = pd.read_csv(folder / "results.csv").groupby("solver").head(20)
    for _ in folder.glob("charts/*.png"):
        figure, axes = plt.subplots(figsize=(5, 4), layout="constrained")
        for place, (solver, own) in enumerate(table.groupby("solver")):
            axes.loglog(range(1, len(own) + 1), own["seconds"], marker="o", label=solver if place < 8 else None)
        axes.set(xlabel="problem", ylabel="seconds")
        axes.legend()
        figure.savefig(folder / "plain.svg")
        figure.savefig(folder / "plain.png", dpi=200)
        plt.close(figure)


if __name__ == "__main__":
    draw(Path(sys.argv[1]))

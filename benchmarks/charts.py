"""The manual's charts: one size and grid, as SVG that is the same on every run."""

from contextlib import contextmanager

from matplotlib import pyplot


@contextmanager
def chart(path):
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ewiser"})
    _, axes = pyplot.subplots(figsize=(6, 3.6), layout="constrained")
    yield axes
    axes.grid(alpha=0.3)
    pyplot.savefig(path, metadata={"Date": None, "Creator": None})

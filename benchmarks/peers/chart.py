"""Draws the figures of run.py as bars."""
import io

import matplotlib.figure

from install import LOADERS


def draw(figures):
    workloads = figures["workloads"]
    names = [name for name in LOADERS if name in next(iter(workloads.values()))]
    figure = matplotlib.figure.Figure(figsize=(10, 1.1 + .27 * len(names)), layout="constrained")
    for axes, (title, results) in zip(figure.subplots(1, len(workloads), sharey=True, squeeze=False)[0], workloads.items()):
        rates = [results[name].get("median", 0) / 1e6 for name in names]
        colors = ["#1f6feb" if LOADERS[name].title.startswith("tensorloader") else "#9aa4af" for name in names]
        bars = axes.barh([LOADERS[name].title for name in names], rates, color=colors)
        labels = [results[name].get("missing", f"{rate:#.3g}" if rate >= 1 else f"{rate:#.2g}") for name, rate in zip(names, rates)]
        axes.bar_label(bars, labels, padding=3)
        axes.set(xticks=[], xlim=(0, 1.2 * max(rates)), ylim=(len(names) - .5, -.5))
        axes.set_title(title, loc="left")
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.tick_params(left=False)
    figure.supxlabel(f"million samples a second on {figures['cores']} cores of {figures['processor']}", size="medium")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "peers"}), io.StringIO() as text:
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
        return text.getvalue()

"""Time and peak memory of `ewiser annotate` on an input, and on ten times as much.

    python benchmarks/scaling.py ASSETS [--words N]

Times leave out start-up. Memory is as Linux counts it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import texts
from timing import processor

SHAPES = {
    "Plain text with no blank line, to JSONL": ("in.txt", "out.jsonl", str),
    "One JSONL record, which is one doc": (
        "in.jsonl",
        "out.txt",
        lambda t: json.dumps({"text": t}),
    ),
}


def run(source, folder, name, out, content):
    (folder / name).write_text(content)
    start = time.perf_counter()
    command = [sys.executable, "-m", "spacy_ewiser", "annotate", name, "-o", out, "--model", source]
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path)
    parser.add_argument("--words", type=int, default=15_000)
    parser.add_argument("--source", default="en", help="a model's folder")
    args = parser.parse_args(arguments)
    large = texts.take(texts.articles(args.assets), 10 * args.words)
    samples = [" ".join(sample) for sample in (large[::10], large)]
    print(f"{processor()}; {' and '.join(f'{texts.word_count([s]):,}' for s in samples)} words")
    with tempfile.TemporaryDirectory() as name:
        for title, (*names, shape) in SHAPES.items():
            start, _ = run(args.source, Path(name), *names, shape("Load the model. " * 100))
            (short, low), (long, high) = (
                run(args.source, Path(name), *names, shape(s)) for s in samples
            )
            short, long = short - start, long - start
            print(
                f"| {title} | {short:.1f} and {long:.1f} s: {long / short:.1f} times "
                f"| {low:,.0f} and {high:,.0f} MB: {high / low:.2f} times |",
                flush=True,
            )


if __name__ == "__main__":
    main()

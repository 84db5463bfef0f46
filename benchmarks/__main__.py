import argparse
from importlib import import_module
from pathlib import Path

from benchmarks import measure

# A suite is a module with a function `run(rows)`.
SUITES = [
    file.stem
    for file in sorted(Path(__file__).parent.glob("[a-z]*.py"))
    if "\ndef run(rows):" in file.read_text()
]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
parser.add_argument("--rows", type=int, default=10_000_000, help="scales every workload")
parser.add_argument("--rounds", type=int, default=1, help="how often contenders take turns")

if __name__ == "__main__":
    asked = parser.parse_args()
    if unknown := set(asked.suites) - set(SUITES):
        parser.error(f"no suite named {min(unknown)!r}")
    measure.rounds = asked.rounds
    for suite in asked.suites or SUITES:
        print(f"\n## {suite}", flush=True)
        import_module(f"benchmarks.{suite}").run(asked.rows)

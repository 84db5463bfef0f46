import argparse
from importlib import import_module

SUITES = ["speed", "cliffs", "tables", "growth", "memory", "coverage", "warehouses"]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
parser.add_argument("--rows", type=int, default=10_000_000, help="scales every workload")

if __name__ == "__main__":
    asked = parser.parse_args()
    if unknown := set(asked.suites) - set(SUITES):
        parser.error(f"no suite named {min(unknown)!r}")
    for suite in asked.suites or SUITES:
        print(f"\n## {suite}", flush=True)
        import_module(f"benchmarks.{suite}").run(asked.rows)

"""Speed, memory and coverage, as Markdown tables. Run `python -m benchmarks` from the checkout."""

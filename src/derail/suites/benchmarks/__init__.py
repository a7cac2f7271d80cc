"""Suites and logs of other benchmarks."""

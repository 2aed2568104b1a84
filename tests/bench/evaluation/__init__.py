"""Scores a model on runnable crashes: `python -m tests.bench.evaluation --help`."""

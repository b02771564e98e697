"""The cases of width_bench.py."""

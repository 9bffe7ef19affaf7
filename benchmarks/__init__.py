"""Measurements, one script a topic: `python -m benchmarks.NAME --data FOLDER`."""

"""What every numba kernel builds on: the decorators, the disk cache and vector operations."""

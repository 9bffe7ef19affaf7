"""For Beam's --setup_file. The project is described in pyproject.toml."""

from setuptools import setup

setup()

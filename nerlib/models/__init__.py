"""The default model and its card."""

from pathlib import Path

DEFAULT_MODEL = Path(__file__).with_name("default.nerlib")

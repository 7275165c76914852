"""The ready-made models, and the inventories that they are made from."""

from pathlib import Path

PREFIX = "builtin:"
STYLES = ("modern", "classical")
INVENTORIES = Path(__file__).parent / "inventories"
MODELS = Path(__file__).parent / "models"

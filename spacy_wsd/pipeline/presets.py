from pathlib import Path

DEFAULT_PRESET = "standard"


def presets() -> dict[str, Path]:
    """The wheel has `configs` inside the package, and a checkout has it beside."""
    package = Path(__file__).parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {file.stem: file for file in sorted(folder.glob("*.cfg"))}

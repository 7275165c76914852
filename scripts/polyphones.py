"""The workflow `polyphones`: CPP's files as tables, and pypinyin's phrases."""

from pathlib import Path

from spacy_wsd.formats.files import write_table


def rows_of(folder: Path, part: str) -> list[tuple[str, str]]:
    """A sentence, which marks its character as ▁了▁, and that character's reading."""
    columns = (
        (folder / f"{part}.{end}").read_text("utf-8").split("\n")[:-1] for end in ("sent", "lb")
    )
    return list(zip(*columns, strict=True))


def convert(folder: Path, part: str, output: Path) -> None:
    write_table(output, ["sentence", "sense"], rows_of(folder, part))


if __name__ == "__main__":
    for part in "dev", "test":
        convert(Path("assets/cpp"), part, Path(f"corpus/cpp-{part}.tsv"))

"""A release's data files: one for each format, source of labels and split that has any rows."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from datasets.exports.files import WRITERS, JsonLines, Parquet
from datasets.exports.formats import LAYOUTS
from datasets.exports.records import Record


def path_of(table: str, split: str) -> str:
    """Fine-tuning services take OpenAI's format only as JSON Lines."""
    return f"data/{table}/{split}.{'jsonl' if LAYOUTS[table].format == 'openai-preference' else 'parquet'}"


class Tables(ExitStack):
    """Writes them all in one pass over the records. They are whole once it is closed."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.rows: Counter[tuple[str, str]] = Counter()  # by table and split
        self._writers: dict[tuple[str, str], JsonLines | Parquet] = {}

    def add(self, record: Record) -> None:
        for table, layout in LAYOUTS.items():
            key = table, record["about"]["split"]
            for row in layout.rows(record):
                (self._writers.get(key) or self._open(*key)).add(row)
                self.rows[key] += 1

    def _open(self, table: str, split: str) -> JsonLines | Parquet:
        path = self.folder / path_of(table, split)
        path.parent.mkdir(parents=True, exist_ok=True)
        writer = WRITERS[path.suffix[1:]](self.enter_context(path.open("wb")), LAYOUTS[table].columns)
        self.callback(writer.finish)
        self._writers[table, split] = writer
        return writer

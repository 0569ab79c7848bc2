"""What the commands print. Users' names are shown as they are, never read as markup."""

import contextlib
import json
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from oldmaid.errors import printable
from oldmaid_training.evaluation.results import Benchmark
from oldmaid_training.reports import text_tables

LOG_EVERY = 10  # seconds between lines of progress, where a bar cannot be drawn
UNWRAPPED = 1000  # columns, when output is not a terminal


def console(stderr: bool = False) -> Console:
    out = Console(stderr=stderr, markup=False, emoji=False, highlight=False, force_jupyter=False)
    if not out.is_terminal and not stderr:
        out.width = UNWRAPPED
    return out


def say(text: str = "", end: str = "\n") -> None:
    print(printable(text), end=end, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> None:
    """The first `words` columns hold text, and the others numbers."""
    out, table = console(), _table(headings, rows, words)
    if out.measure(table, options=out.options.update_width(UNWRAPPED)).maximum > out.width:
        # Headings give way first. Rich would break the widest columns, which hold intervals.
        table = _table([*map(_folded, zip(headings, *rows, strict=True))], rows, words)
    out.print(table)


def _folded(column: Sequence[str]) -> str:
    """A column's heading, in lines no wider than its cells or its longest word."""
    heading, *cells = column
    width = max(map(len, [*cells, *heading.split(), " "]))
    return textwrap.fill(heading, width, break_on_hyphens=False)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]], words: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, heading in enumerate(headings):
        table.add_column(
            printable(heading), justify="left" if column < words else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(printable, row))
    return table


@contextlib.contextmanager
def busy(label: str) -> Iterator[Callable[[float, str], None]]:
    """A progress bar, during which what users' agents print is kept out of our output."""
    with contextlib.redirect_stdout(sys.stderr), progress_bar(label) as show:
        yield show


@contextlib.contextmanager
def progress_bar(label: str, keep: bool = False) -> Iterator[Callable[[float, str], None]]:
    """Show a bar on standard error, and yield a function of the share done and a note."""
    errors = console(stderr=True)
    columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(
        TextColumn(label, markup=False),
        *columns,
        TextColumn("{task.description}", markup=False),
        console=errors,
        transient=not keep,
        disable=not (keep or errors.is_terminal),
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=1)
        logged = time.monotonic()

        def show(share: float, note: str) -> None:
            nonlocal logged
            bar.update(task, completed=min(share, 1), description=note)
            if not errors.is_terminal and time.monotonic() > logged + LOG_EVERY:
                logged = time.monotonic()
                print(printable(f"{label} {min(share, 1):.0%} {note}"), file=sys.stderr, flush=True)

        yield show


def print_benchmark(benchmark: Benchmark) -> None:
    print_parts([benchmark.title, *text_tables.summary(benchmark), text_tables.places(benchmark)])


def print_parts(parts: Iterable[str | text_tables.TextTable]) -> None:
    for part in parts:
        if isinstance(part, str):
            say(part)
        elif part.rows:
            say()
            print_table(*part.filled())

"""Rounds in mid-play, as a checkpoint keeps them: by field name, not by the engine's layout."""

from oldmaid.tables import Tables
from oldmaid_agents.tensor_file import Arrays


def fields_of(tables: Tables) -> Arrays:
    """Views of everything that play changes."""
    batch = tables.batch
    records = {"tables": batch.tables, "seats": batch.seats, "notes": batch.notes}
    return {"whereabouts": batch.whereabouts} | {
        f"{name}.{field}": array[field]
        for name, array in records.items()
        for field in array.dtype.names or ()
    }


def restore(live: Arrays, stored: Arrays) -> None:
    """Tables that another release stored in another form stay as they are, freshly dealt."""

    def forms(arrays: Arrays) -> object:
        return {name: (array.shape, array.dtype) for name, array in arrays.items()}

    if forms(live) == forms(stored):
        for name, array in live.items():
            array[...] = stored[name]

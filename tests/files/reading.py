"""Compare frames by their cells."""


def cells(frame):
    """Each column as a list, with None for a missing cell."""
    return {
        name: column.astype(object).where(column.notna(), None).tolist()
        for name, column in frame.items()
    }

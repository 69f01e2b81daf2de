"""The chooser of `guided`: one curve of held-out losses. Start at `_chooser.py`."""

"""Reading files, typing and encoding columns, and splitting rows."""

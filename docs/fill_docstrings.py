"""The manual reads docstrings from the source, so their shared text is filled in here."""

import griffe

from deap_fs._docs import fill


class FillDocstrings(griffe.Extension):
    def on_instance(self, *, obj, **kwargs):
        if obj.docstring:
            obj.docstring.value = fill(obj.docstring.value)

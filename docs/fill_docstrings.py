"""The manual reads docstrings from the source. This fills them in, and hides internal members."""

import griffe

from deap_fs._docs import fill
from deap_fs.fitness import PUBLIC_MEMBERS


class FillDocstrings(griffe.Extension):
    def on_instance(self, *, obj, **kwargs):
        if obj.docstring:
            obj.docstring.value = fill(obj.docstring.value)

    def on_class_members(self, *, cls, **kwargs):
        if cls.path.startswith("deap_fs.fitness."):
            for name in set(cls.members) - set(PUBLIC_MEMBERS):
                cls.del_member(name)

import pytest

from deap_fs.study.weigh import _workflow


@pytest.fixture
def watch(monkeypatch):
    """Give a function that records a method's calls, as (self, arguments, result)."""
    monkeypatch.setattr(_workflow, "N_DESCENTS", 1)

    def watch(owner, name):
        calls, method = [], getattr(owner, name)

        def spy(self, *args, **kwargs):
            calls.append((self, args, method(self, *args, **kwargs)))
            return calls[-1][2]

        monkeypatch.setattr(owner, name, spy)
        return calls

    return watch

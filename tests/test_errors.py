import pickle

from deap_fs._errors import InputError, Option


def test_only_options_become_flags_and_never_the_users_own_words():
    error = InputError(Option("max_features"), " is below column ", "max_features", ".")
    assert str(error) == "max_features is below column max_features."
    sent = pickle.loads(pickle.dumps(error))
    flags = {"max_features": "--max-features"}
    assert sent.with_flags(flags) == "--max-features is below column max_features."

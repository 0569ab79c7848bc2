"""The constructors' keywords, as an editor and mypy see them."""

from oldmaid.rules.options import GameOptions, Options


def test_the_typed_keywords_are_the_ones_that_are_taken():
    assert GameOptions.__annotations__.keys() == set(Options.known_keys())

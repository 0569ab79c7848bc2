"""The rules in words, and reading a move as a person or a language model would write it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

from oldmaid.layout import Layout
from oldmaid.rules.options import Options
from oldmaid.rules.pack import RANKS

SHOWN = {
    None: "",
    "plain": " The raised card was plain, so the bluff won the stake.",
    "old-maid": " The raised card was the Old Maid.",
}
_NUMBERS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen"),
)
_ORDINALS = (
    *("first", "second", "third", "fourth", "fifth"),
    *("sixth", "seventh", "eighth", "ninth", "tenth"),
)
_RANKS = {rank.lower(): rank for rank in RANKS} | {
    "ace": "A",
    "jack": "J",
    "queen": "Q",
    "king": "K",
}
_COLOURS = {
    "red": ["red", "hearts?", "diamonds?", "h", "d", "♥", "♦"],
    "black": ["black", "clubs?", "spades?", "c", "s", "♣", "♠"],
}
_LABEL = re.compile(
    r"(?<!other )\b(?:answer|move|action|decision|choice)(?: is|\W{0,3}:)\W*?([\w-][^.\n]*)"
)
_OTHER_NUMBER = re.compile(r"\b(?:seat|player)[ _]?\d+|\b\d[\d.]{0,9} ?%")
_VERB = re.compile(
    r"\b(?:rais(?:e|ing)|lift|tak(?:e|ing)|draw(?:ing)?|pick|choose|select|go (?:with|for))\b"
)
_ONLY_A_MOVE = re.compile(rf"(?:(?:i (?:ll |will )?)?{_VERB.pattern}(?: \S+){{1,3}}|\S+(?: \S+)?)")
# What follows one of these, up to the end of its clause, is a reason or a move that is not made.
_ASIDE = re.compile(
    r"\b(?:because|since|so that|hoping|instead of|rather than|if|unless|which"
    r"|to (?!rais|lift|tak|draw|pick|choos|select|go |pass|last|the last)|as (?=\w))[^.;,\n]*"
)
_REFUSAL = re.compile(
    r"(?:\b(?:(?:can)?not|never|avoid\w*|leave|skip|ignore|except|any\w*(?: card| slot)? but)\b"
    r"|n t\b)[^.;,\n]*"
)


def rules_text(layout: Layout) -> str:
    """What a player needs to know of the game at this table."""
    odd, options = layout.odd_class, layout.options or Options()
    if odd is None:
        old_maid = "One card is set aside unseen, so nobody knows which card has lost its mate."
    else:
        old_maid = f"The Old Maid is the last card of the class {layout.classes[odd]}."
    pay = {
        "last": "Only coming last is penalised.",
        "places": "The sooner you go out, the more you are paid.",
        "counters": "Each pair earns a counter from every other seat, and the loser pays each 2.",
    }
    side = "after" if options.rules.order == "give-first" else "before"
    fan = "in pack order" if options.rules.fan == "sorted" else "shuffled for every draw"
    late = " Nobody discards until the dealer has drawn." * options.rules.late_discard
    raising = (
        "Before the draw the giver may raise one card: everyone sees its slot, and nobody else its "
        "face, so a raise can be honest or a bluff."
    )
    if options.stake:
        raising += (
            " A raised card that is passed over is shown to be plain or the Old Maid, and if it is "
            f"plain the drawer pays the giver a stake of {options.stake:g}."
        )
    return (
        f"This is Old Maid for {layout.seats} players. Two cards of one class are a pair, and "
        f"pairs are discarded.{late} {old_maid} In turn, each player draws a card from the nearest "
        f"player {side} them who has cards. That giver's cards lie face down in numbered slots, "
        f"{fan}. {raising if options.raising else 'No card may be raised.'} A player with no cards "
        f"is out. The one who is left with the Old Maid comes last. {pay[options.reward]}"
    )


def read_move(answer: str, moves_in: Callable[[str], set[int]]) -> set[int]:
    """The moves that an answer may mean. `moves_in` finds those that a phrase mentions.

    A labelled answer counts first, and then a first or last line that is only a move. After those,
    what follows a verb counts before what is only mentioned, and the last line before the whole.
    """
    text = unicodedata.normalize("NFKC", answer).lower().replace("\ufe0f", "")
    text = _OTHER_NUMBER.sub("them", text)
    lines = [line for line in map(_words_of, text.splitlines()) if line.strip(" .,;")]
    labelled = [_words_of(found) for found in _LABEL.findall(text)[-1:]]
    ends = [line for line in lines[:1] + lines[-1:] if _ONLY_A_MOVE.fullmatch(line.strip(" .,;"))]
    for parts in (labelled, ["\n".join(ends)], [*lines[-1:], "\n".join(lines)]):
        clauses = [re.split(r"[.;,\n]", _ASIDE.sub("", part)) for part in parts]
        orders = [list(filter(None, map(_order_in, own))) for own in clauses]
        made = [[_REFUSAL.sub("", order) for order in own] for own in orders]
        for phrases in (*made, *orders, *clauses):
            if found := set().union(*map(moves_in, phrases)):
                return found
    return set()


def _words_of(line: str) -> str:
    return re.sub(r"(?:[^\w.,;♣♦♥♠&-]|_)+", " ", line)


def _order_in(clause: str) -> str:
    verb, refusal = _VERB.search(clause), _REFUSAL.search(clause)
    return clause[min(found.start() for found in (verb, refusal) if found) :] if verb else ""


def without_refusals(phrase: str) -> tuple[str, str]:
    """What a phrase says to do, and what it says not to."""
    return _REFUSAL.sub("", phrase), " ".join(_REFUSAL.findall(phrase))


def slots_in(phrase: str, count: int) -> set[int]:
    """Numbers count from 0, as the slots are listed. The first card is slot 0."""
    words = re.sub(
        r"\b(\w+) one\b",
        lambda m: m[0] if m[1] in ("slot", "number", "card", "take", "draw") else m[1],
        phrase,
    ).split()
    places = {word: at for names in (_NUMBERS, _ORDINALS) for at, word in enumerate(names)}
    if re.search(r"\b(from the (right|end|back)|(to|from) (the )?last|last but)\b", phrase):
        return {-1}  # counted from the other end, which is refused and not misread
    places |= {"last": count - 1, "leftmost": 0, "rightmost": count - 1}
    numbers = re.findall(r"(-?\d{1,9})(st|nd|rd|th)?", phrase)
    return {places[word] for word in words if word in places} | {
        int(number) - bool(ordinal) for number, ordinal in numbers
    }


def classes_in(phrase: str, classes: Sequence[str]) -> set[str]:
    """The pairing classes that a phrase names, by rank, by a card of theirs, or by picture."""
    named = {
        (name, found.span())
        for name in classes
        for found in re.finditer(rf"(?<![\w-])(?:{_pattern(name)})(?!\w)", phrase)
    }
    # "Little Jack Horner" does not name Jack.
    spans = {span for _, span in named}
    return {
        name
        for name, (start, end) in named
        if not any(a <= start and end <= b and b - a > end - start for a, b in spans)
    }


@lru_cache(maxsize=1024)
def _pattern(name: str) -> str:
    colour, _, rank = name.rpartition(" ")
    if rank not in RANKS or colour not in ("", *_COLOURS):
        pictures = (re.findall(r"[\w-]+", one.lower()) for one in (name, *name.split(" & ")))
        return (
            "|".join(" (?:& )?".join(map(re.escape, words)) for words in pictures if words)
            or "(?!)"
        )
    words = [word for word, meant in _RANKS.items() if meant == rank and word != "a"]
    words += [_NUMBERS[int(rank)]] if rank.isdigit() else []
    ranks = f"(?:{'|'.join(words)})" + ("" if rank != "A" else r"|a(?= *$| of|[cdhs] *$| ?[♣♦♥♠])")
    suits = "|".join(_COLOURS.get(colour) or [*_COLOURS["red"], *_COLOURS["black"]])
    suited = rf"(?:{ranks})(?: of | ?)(?:{suits})"
    return rf"{suited}|{colour} (?:{ranks})s?" if colour else rf"{suited}|(?:{ranks})s?"

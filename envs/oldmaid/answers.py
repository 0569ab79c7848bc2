"""Reading a move as a person or a language model would write it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

from oldmaid.layout import Layout
from oldmaid.rules.pack import RANKS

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


def read_raise(answer: str, layout: Layout, hand: Sequence[str], old_maid: str | None) -> set[int]:
    def _raises_in(phrase: str) -> set[int]:
        phrase, refused = without_refusals(phrase)
        names = classes_in(phrase, layout.classes)
        if re.search(r"\bold maid\b", phrase) and (odd := layout.odd_class) is not None:
            names.add(layout.classes[odd])
        if not names and re.search(r"\b(plain|safe|bluff)\b", phrase):
            names = {*[name for name in hand if name != old_maid][:1]}
        nothing = re.search(r"\b(nothing|none|pass|no (card|raise))\b", phrase) or re.search(
            r"\b(rais\w+( any\w*( cards?)?| a card)?|skip) *$", refused
        )
        return {*map(layout.raise_action, names), *[0] * bool(nothing)}

    return read_move(answer, _raises_in)


def read_draw(answer: str, layout: Layout, count: int, raised: int | None) -> set[int]:
    def _draws_in(phrase: str) -> set[int]:
        phrase, refused = without_refusals(phrase)
        slots = slots_in(phrase, count)
        others = [slot for slot in range(count) if slot != raised]
        shuns = re.search(r"\braised\b", refused)
        if shuns or re.search(r"\b(another|other|different|(un|non)-?raised)\b", phrase):
            slots = slots or {*others[:1]}
        elif re.search(r"\braised\b", phrase):
            slots.add(-1 if raised is None else raised)
        elif not slots and re.search(r"\b(random\w*|(any|only) (card|slot|one)|any *$)", phrase):
            slots = {0}
        return {layout.draw_action(slot) if 0 <= slot < count else -1 for slot in slots}

    return read_move(answer, _draws_in)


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

"""Reading a move as a person or a language model would write it.

Thinking is dropped, and so is all before the last mark of an answer. The moves that the rest makes
must then agree. A move is made only in the forms of `_ORDER` and `_BARE`, so a mention is not one.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from oldmaid.errors import InputError
from oldmaid.layout import Layout
from oldmaid.rules.pack import RANKS

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_COURT = {"A": r"ace|a(?=$|\n| [^\w\s]| (?:of|to|because|since|as|or) |[cdhs]\b(?! \w))"}
_COURT |= {"J": "jack|j", "Q": "queen|q", "K": "king|k"}
_SUITS = {"red": "red|hearts?|diamonds?|[hd♥♦]", "black": "black|clubs?|spades?|[cs♣♠]"}
_CHOOSE = r"choos(?:e|ing)|chosen?|pick(?:ing)?|select(?:ing)?|(?:go|going|opt) (?:with|for)"
_NOT = r"(?:(?:do|can) )?(?:not|never)(?: going)?(?: to)?"
_ENDS = r"(?=$|\n| [^\w\s]| (?:because|since|as|so|and|this|here|now|for|to)\b)"

_LABEL = (
    r"(?:(?:so|therefore|my|the|our|your|final|best|correct|corrected|revised|chosen) +){0,3}"
    r"(?:answer|move|action|decision|choice|conclusion|response|assistant)[^\w\n>]{0,9}"
)
_MARK = re.compile(
    r"(?P<opening>\\boxed|<answer>)"
    rf"|(?:^|[^\w\s]) {{0,9}}{_LABEL}(?:[:=]| - )"
    rf"|^[^\w\n]{{0,9}}{_LABEL}$"  # a heading
    r"|\b(?:final \w+|(?:the|my|correct) answer)\W{0,3}(?::|is\b)",
    re.MULTILINE,
)
_ENCLOSED = re.compile(
    r"(?s)\\boxed\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}|<answer>(.*?)</answer>"
)

# The rest match coded words. A verb is `V`, or `G` if it ends in "ing". A name is `N` and a number.
_OBJECT = (
    r"(?:(?:N\d+|V|G|the|an?|my|their|its|of|in|at|from|or|and|cards?|one|number|:|hidden|face down"
    r"|(?:that|which)(?: is| was)?|you|they|such as|say|namely|like|(?:seat|player) \d+(?: s)?) )++"
)
_OBJECTS = rf"{_OBJECT}(?:[,(] (?:or {_OBJECT}|{_OBJECT}(?=[,()]|$)))*+"
_BEST = (
    r"(?:my|(?:my|the) (?:best|optimal|safest|right)) (?:move|choice|pick|play|option|decision) "
    r"(?:here )?(?:is|would be)(?: to| :)? "
)
_WILL = (
    r"(?:i will [^,]{0,60} and |(?:(?:i think )?i|we|let me|let s|you should) (?:(?:will|shall"
    r"|would|should|must|am|do|have|just|now|then|going|want|like|decided?|prefer|recommend|to"
    rf"|V(?= to V)|therefore|simply) )*|it (?:is|s) (?:best|safest) to |{_BEST})"
)
_ORDER = re.compile(rf"(?:^|, |\bbut |[•:] (?=i ))(?:{_WILL}[VG]|(?:just )?V) ({_OBJECTS})")
_REASON = r"(?:[,(] (?!is )|because |since |as a |is my |it is )[^,)]*"
_BARE = re.compile(rf"[,:( ]*(?:{_BEST})?({_OBJECTS})(?:{_REASON})?\W*")
_NOT_MEANT = re.compile(
    r"(?:\b(?:(?:could|can|might|may) V|options (?::|are)|either|otherwise|alternatively)"
    r"|\bwould(?=.{0,200} (?:if|but|unless) )|(?:^|[,•] )(?:if|unless|maybe|perhaps|suppose))"
    r" .*?(?= but |$)|^.*\? $"
)
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|second thought|correction|my mind|again|no ,)")


class Vocabulary(NamedTuple):
    """How the moves of one position are spoken of.

    Attributes:
        verbs: A pattern of the verbs that make a move.
        names: The actions that each pattern allows. The first that fits is used.
        instead: The pattern of a refusal that is itself a move, and that move's plain name.
    """

    verbs: str
    names: dict[str, set[int]]
    instead: tuple[str, str]


def raises(layout: Layout, hand: Sequence[str], old_maid: str | None) -> Vocabulary:
    longest_first = sorted(layout.classes, key=len, reverse=True)
    names = {_class_pattern(name): {layout.raise_action(name)} for name in longest_first}
    names["old maid"] = set() if layout.odd_class is None else {1 + layout.odd_class}
    names["plain|safe(?= card)|non joker"] = {layout.raise_action(c) for c in hand if c != old_maid}
    names["nothing|none|no cards?|no raise"] = {0}
    no_raise = rf"(?:{_NOT} rais(?:e|ing)(?: any\w*| a)?(?: cards?)?|pass|skip){_ENDS}"
    verbs = rf"rais(?:e|ing)|lift(?:ing)?|bluff (?:with|by)|{_CHOOSE}"
    return Vocabulary(verbs, names, (no_raise, "raise nothing"))


def draws(layout: Layout, count: int, raised: int | None) -> Vocabulary:
    slots = [layout.draw_action(slot) for slot in range(count)]
    unraised = {action for slot, action in enumerate(slots) if slot != raised}
    slot = r"(?:slot|position|index|card)(?: number| no \.| :)? "
    # A place that is counted from elsewhere is refused, and not misread.
    names: dict[str, set[int]] = {
        r"(?:second|third|next|\d\w+) last|to (?:the )?last|last but|from the (?:right|end|back)"
        r"|(?:after|before|beside|next to) (?:the raised|slot)": set()
    }
    counting = r"(?! (?:cards?|of|[♣♦♥♠]))"
    place = r"(?! (?:,|unraised|non|other|hidden))(?: slot| position)?"
    for index, action in enumerate(slots):
        word = "".join(f"|{word}" for word in _NUMBERS.split()[index : index + 1])
        ordinal = "".join(f"|{word}" for word in _ORDINALS.split()[index : index + 1])
        ordinal += "|leftmost" * (index == 0) + "|last|rightmost" * (index == count - 1)
        ordinal += "|only|remaining" * (count == 1)
        pattern = rf"{slot}(?:{index}{word})|(?<!seat )(?<!player ){index}{counting}"
        names[rf"{pattern}|(?:{index + 1}(?:st|nd|rd|th){ordinal}){place}"] = {action}
    names[rf"(?<!seat )(?<!player )(?:{slot})?-?\d+(?:st|nd|rd|th)?{counting}"] = set()
    but = r"(?:any\w* (?:card |slot )?)?(?:except|other than)|any\w* (?:card |slot )?but"
    another = rf"(?:{but}) the raised|another|other|different|unraised|(?:non|not) raised"
    anything = "|any|random" * (raised is None)
    names[rf"(?:{another}{anything})(?: slots?)?"] = unraised
    names["raised(?: slot)?"] = set(slots) - unraised
    verbs = rf"tak(?:e|ing)|draw(?:ing)?|{_CHOOSE}"
    shuns = rf"(?:(?!not \w+ing){_NOT} (?:{verbs})|avoid|leave|skip|ignore|pass over) the raised"
    return Vocabulary(verbs, names, (shuns, "take another"))


def read(answer: str, vocabulary: Vocabulary, legal: Sequence[int]) -> int:
    """The action that `answer` makes, or an `InputError` that says what is wrong with it."""
    final, marked = _final(answer)
    text = _coded(_words(final), vocabulary)
    meanings = list(vocabulary.names.values())

    def named(words: str) -> list[set[int]]:
        return [meanings[int(name) - 1] & set(legal) for name in re.findall(r"N(\d+)", words)]

    made = (marked and _statements(re.split("\n(?!•)", text)[0])) or _statements(text)
    if not made:
        raise InputError("names no move")
    later = text.partition(made[0].strip())[2]
    moves = named(" ".join([*made, *_SECOND_THOUGHTS.split(later)[1:]]))
    if not all(moves):
        raise InputError("names a move that is not lawful")
    allowed = set.intersection(*moves)
    # "Another card" means the lowest, unless the answer refuses one, or goes on to speak of one.
    particular = named(" ".join([*re.findall(rf"(?:not|avoid) ({_OBJECTS})", text), later]))
    if not allowed or any(move and move < allowed for move in particular):
        raise InputError("names several moves")
    return min(allowed)


def _final(answer: str) -> tuple[str, bool]:
    """What follows the last mark outside any thinking, and whether there is a mark."""
    text = "\n".join(unicodedata.normalize("NFKC", answer).lower().replace("_", " ").splitlines())
    text = re.sub(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]", r"<\1think>", text)
    if text.rfind("<think>") > text.rfind("</think>"):
        raise InputError("is cut off while thinking")
    text = re.sub(r"(?s)<think>.*?</think>", "\n", text).rpartition("</think>")[2]
    text = re.sub(r"(?m)^[ *#]{0,9}(?:[-*]|\d+[.)]|option \w+ ?\W)\** (?=.*\w)", "• ", text)
    if not (marks := list(_MARK.finditer(text))):
        return text, False
    if not marks[-1]["opening"]:
        return text[marks[-1].end() :], True
    if enclosed := _ENCLOSED.match(text, marks[-1].start()):
        return enclosed[1] or enclosed[2] or "", True
    raise InputError("is cut off")


def _words(text: str) -> str:
    """Words and stops with a space between, and without markup or contractions."""
    text = re.sub(r"</?\w+>|\\[a-z]+", " ", text.replace("\u2019", "'"))
    for short, long in (("won't", "will not"), ("can't|cannot", "can not"), ("n't", " not")):
        text = re.sub(short, long, text)
    for short, long in (("'ll", " will"), ("'d", " would"), ("'m", " am"), ("'ve", " have")):
        text = re.sub(short, long, text)
    text = re.sub(r"(?<=\w) +[-\u2013] +|\u2014", " ( ", text.replace('",', "\n"))
    word = r"(?<!\w)-?\d[\w%]*(?:[./]\d+%?)?|[^\W\d]+|\d+|[.,;:?!()&•♣♦♥♠]"
    return "\n".join(filter(None, (" ".join(re.findall(word, line)) for line in text.split("\n"))))


def _coded(words: str, vocabulary: Vocabulary) -> str:
    def whole(pattern: str) -> re.Pattern[str]:
        return re.compile(rf"(?<![^ \n])(?:{pattern})(?![^ \n])")

    refusal, move = vocabulary.instead
    names = whole("|".join(f"({name})" for name in vocabulary.names))
    words = names.sub(lambda name: f"N{name.lastindex}", whole(refusal).sub(move, words))
    return whole(vocabulary.verbs).sub(lambda verb: "G" if "ing" in verb[0] else "V", words)


def _statements(text: str) -> list[str]:
    """The names of the moves that are made. Only the first or last sentence can be a bare name."""
    if text.count("•") == 1:  # in a longer list, an item is an option unless it says "I will"
        text = text.replace("• ", "")
    parts = re.split(r"(?<=\?) |[.;!\n]|\b(?:so|therefore(?= ,)|thus|hence)\b", text)
    sentences = [_NOT_MEANT.sub("", part.strip() + " ") for part in parts if part.strip()]
    made = []
    for index, sentence in enumerate(sentences):
        bare = index in (0, len(sentences) - 1) and _BARE.fullmatch(sentence)
        made += [*(bare.groups() if bare else ()), *_ORDER.findall(sentence)]
    return [objects for objects in made if "N" in objects]


def _class_pattern(name: str) -> str:
    """A pairing class is named by its rank, by one of its cards, or by a picture."""
    colour, _, rank = name.rpartition(" ")
    if rank not in RANKS or colour not in ("", *_SUITS):
        pictures = (re.findall(r"\w+", _words(one.lower())) for one in (name, *name.split(" & ")))
        return "|".join(r" (?:\W )?".join(words) for words in pictures if words) or "(?!)"
    ranks = _COURT.get(rank) or f"(?<!seat )(?<!player )(?:{rank}|{_NUMBERS.split()[int(rank)]})"
    suited = rf"(?:{ranks})(?: of | ?)(?:{_SUITS.get(colour) or '|'.join(_SUITS.values())})"
    plain = rf"{colour} (?:{ranks})s?" if colour else rf"(?:red |black )?(?:{ranks})s?(?! cards)"
    return f"{suited}|{plain}"

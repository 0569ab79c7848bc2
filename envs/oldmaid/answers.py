"""Reading a move as a person or a language model would write it.

Thinking is dropped. The move is then the sentence after the last mark of an answer, or else the
whole reply, if that is one sentence. All of that sentence must have a form that is given here.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from oldmaid.errors import InputError
from oldmaid.layout import Layout
from oldmaid.limits import MAX_ANSWER_LENGTH
from oldmaid.rules.pack import RANKS

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_EDGES = {"leftmost": 0, "last": -1, "rightmost": -1}
_COURT = {"A": r"ace|a(?=$|\n| [^\w\s]| (?:of|to|because|since|as|or) |[cdhs]\b(?! \w))"}
_COURT |= {"J": "jack|j", "Q": "queen|q", "K": "king|k"}
_SUITS = {"red": "red|hearts?|diamonds?|[hd♥♦]", "black": "black|clubs?|spades?|[cs♣♠]"}
_CHOOSE = r"choos(?:e|ing)|chosen?|pick(?:ing)?|select(?:ing)?|(?:go|going|opt) (?:with|for)"
_NOT = r"(?:(?:do|can) )?(?:not|never)(?: going)?(?: to)?"
_NO_SEAT = r"(?<!seat )(?<!player )"

# Tags, then the channels of gpt-oss and of Gemma. A server may strip gpt-oss's special tokens.
_TAG = r"(?i:think|thinking|thought|reasoning)[>\]]"
_THINKING = re.compile(
    rf"[<\[]{_TAG}|<\|channel\|>(?:analysis|commentary)|\Aanalysis(?=[A-Z])|<\|channel>"
)
_THINKING_ENDS = re.compile(rf"[<\[]/{_TAG}|<\|channel\|>final|assistantfinal|<channel\|>")

_LABEL = (
    r"(?:(?:so|therefore|my|the|our|your|final|best|correct|corrected|revised|chosen) +){0,3}"
    r"(?:answer|move|action|decision|choice|conclusion|response|assistant)[^\w\n>]{0,9}"
)
_MARK = re.compile(
    r"(?P<opening>\\boxed|<answer>)"
    rf"|(?:^|[^\w\s]) {{0,9}}{_LABEL}(?:[:=]| - )"
    rf"|^[^\w\n]{{0,9}}{_LABEL}$"  # a heading
    r"|\bfinal \w+\W{0,3}(?::|is\b)|(?:^|[^\w\s]|\bso) {0,9}(?:the|my) (?:correct )?answer is\b",
    re.MULTILINE,
)
_ENCLOSED = re.compile(
    r"(?s)\\boxed\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}|<answer>(.*?)</answer>"
)

# The rest match coded words. A verb is `V`, and a name is `N` and a number.
_NAME = (
    r"(?:(?:the|an?|my|their|from|one of) ){0,3}(?:card (?:in |at |that seat \d+ )?)?"
    r"N\d+ (?:cards? |one )?(?:from (?:seat|player) \d+ )?"
)
_NAMES = rf"{_NAME}(?:(?:in|or|and V|, (?:which is in|such as|namely)) {_NAME}|\( {_NAME}\) )*"
_WILL = r"(?:i|we|let me|let s) (?:(?:will|would|am|have|think i|going|want|like|decided|to|V) )*"
_REASON = r"because|since|as (?:a|it|the|that)|so that|hoping|to(?! (?:the|an?|N\d+) )"
_MOVE = re.compile(
    rf"(?P<order>(?:{_WILL})?V (?:: )?|(?:my|the best) (?:move|choice) is (?:to V )?)?"
    rf"(?P<names>{_NAMES})(?:here |now |this turn )?(?:, )?"
    rf"(?P<rest>(?:not|rather than|instead of) {_NAME}|(?:{_REASON}|(?P<aside>\()) .*)?"
)
_HEDGE = re.compile(
    r"%|\d[./]\d|\b(?:if|unless|or|but|otherwise|else|maybe|perhaps|instead(?! of)|mean"
    r"|sometimes|occasionally|rarely|half|times?|probability)\b"
)
_TAKEN_BACK = re.compile(
    r"(?m)(?:^|\W )(?:wait|actually|correction|no [,.!])(?!\w)|second thought|my mind|reconsider"
)


class Vocabulary(NamedTuple):
    """The words by which the moves of one position are made.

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
    no_raise = rf"{_NOT} rais(?:e|ing)(?: any\w*| a)?(?: cards?)?|pass|skip"
    verbs = rf"rais(?:e|ing)|lift(?:ing)?|bluff (?:with|by raising)|{_CHOOSE}"
    return Vocabulary(verbs, names, (no_raise, "raise nothing"))


def draws(layout: Layout, count: int, raised: int | None) -> Vocabulary:
    slots = [layout.draw_action(slot) for slot in range(count)]
    unraised = {action for slot, action in enumerate(slots) if slot != raised}
    slot = r"(?:slot|position|index|card)(?: number| no \.| :)? "
    names: dict[str, set[int]] = {}
    for index, action in enumerate(slots):
        number = "|".join([str(index), *_NUMBERS.split()[index : index + 1]])
        places = [rf"{index + 1}(?:st|nd|rd|th)", *_ORDINALS.split()[index : index + 1]]
        places += [word for word, at in _EDGES.items() if at % count == index]
        place = rf"(?:{'|'.join(places)})(?: slot| position)?"
        names[rf"{slot}(?:{number})|{place}|{_NO_SEAT}{index}(?! cards?)"] = {action}
    names[rf"{_NO_SEAT}(?:{slot})?-?\d+(?:st|nd|rd|th)?(?! cards?)"] = set()
    but = r"(?:any\w* (?:card |slot )?)?(?:except|other than)|any\w* (?:card |slot )?but"
    another = rf"(?:{but}) the raised|another|other|different|unraised|(?:non|not) raised"
    if raised is None:
        another += "|any|random"
    names[rf"(?:{another})(?: slots?)?"] = unraised
    names["raised(?: slot)?"] = set(slots) - unraised
    verbs = rf"tak(?:e|ing)|draw(?:ing)?|{_CHOOSE}"
    shuns = rf"(?:{_NOT} (?:{verbs})|avoid|leave|skip|ignore|pass over) the raised"
    return Vocabulary(verbs, names, (shuns, "take another"))


def read(answer: str, vocabulary: Vocabulary, legal: Sequence[int]) -> int:
    """The action that `answer` makes, or an `InputError` that says what is wrong with it."""
    final, marked = _final(answer)
    words = _words(final)
    text = _coded(words, vocabulary)
    sentences = [f"{part.strip()} " for part in re.split(r"\.(?!\d)|[!\n]", text) if part.strip()]
    meanings = list(vocabulary.names.values())

    def named(coded: str) -> list[set[int]]:
        return [meanings[int(name) - 1] & set(legal) for name in re.findall(r"N(\d+)", coded)]

    if len(sentences) > 1 and not marked:
        raise InputError("has several sentences, and no line that begins with Answer:")
    move = _MOVE.fullmatch(sentences[0] if sentences else "")
    if not move or _HEDGE.search(move["rest"] or ""):
        raise InputError("names no move")
    # "Slot 2 (too risky)" and "Taking slot 2 to win is too risky" are remarks.
    is_order = move["order"] and not move["aside"] and not re.match(r"\w+ing ", words)
    if move["rest"] and not (marked or is_order):
        raise InputError("names no move")
    if not all(named(move["names"])):
        raise InputError("names a move that is not lawful")
    if _TAKEN_BACK.search(words):
        raise InputError("is taken back")
    made = "".join(found["names"] for found in map(_MOVE.fullmatch, sentences) if found)
    allowed = set.intersection(*named(made))
    # "Another card" means the lowest, unless the answer goes on to speak of one of them.
    narrowed = any(set() < name < allowed for name in named(text))
    if not allowed or narrowed or " or " in made:
        raise InputError("names several moves")
    return min(allowed)


def _final(answer: str) -> tuple[str, bool]:
    """What follows the last mark after any thinking, and whether there is a mark."""
    text = _THINKING_ENDS.split(answer)[-1]
    if _THINKING.search(text):
        raise InputError("is cut off while thinking")
    text = re.sub(r"<\|\w+\|>|<\w+\|>", " ", unicodedata.normalize("NFKC", text))  # special tokens
    text = "\n".join(text.lower().replace("_", " ").splitlines())
    text = re.sub(r"(?m)^[ *#]{0,9}\d+[.)]\** (?=.*\w)", "", text)  # a list's number is no slot
    marks = list(_MARK.finditer(text))
    if marks and marks[-1]["opening"]:
        if not (enclosed := _ENCLOSED.match(text, marks[-1].start())):
            raise InputError("is cut off")
        text = enclosed[1] or enclosed[2] or ""
    elif marks:
        text = text[marks[-1].end() :].lstrip(": ")
    if len(text) > MAX_ANSWER_LENGTH:
        raise InputError(f"has over {MAX_ANSWER_LENGTH:,} characters that are not thinking")
    return text, bool(marks)


def _words(text: str) -> str:
    """The text as words and stops with a space between, and no markup or contractions."""
    text = re.sub(r"</?\w+>|\\[a-z]+", " ", text.replace("\u2019", "'"))
    for short, long in (("won't", "will not"), ("can't|cannot", "can not"), ("n't", " not")):
        text = re.sub(short, long, text)
    for short, long in (("'ll", " will"), ("'d", " would"), ("'m", " am"), ("'ve", " have")):
        text = re.sub(short, long, text)
    text = re.sub(r"(?<=\w) +[-\u2013] +|\u2014", " ( ", text.replace('",', "\n"))
    word = r"(?<!\w)-?\d[\w%]*(?:[./]\d+%?)?|[^\W\d]+|\d+|[.,;:?!()&♣♦♥♠]"
    return "\n".join(filter(None, (" ".join(re.findall(word, line)) for line in text.split("\n"))))


def _coded(words: str, vocabulary: Vocabulary) -> str:
    def whole(pattern: str) -> re.Pattern[str]:
        return re.compile(rf"(?<![^ \n])(?:{pattern})(?![^ \n])")

    refusal, move = vocabulary.instead
    names = whole("|".join(f"({name})" for name in vocabulary.names))
    words = names.sub(lambda name: f"N{name.lastindex}", whole(refusal).sub(move, words))
    return whole(vocabulary.verbs).sub("V", words)


def _class_pattern(name: str) -> str:
    """A pairing class is named by its rank, by one of its cards, or by a picture."""
    colour, _, rank = name.rpartition(" ")
    if rank not in RANKS or colour not in ("", *_SUITS):
        titles = name, *name.split(" & ")
        pictures = (re.findall(r"\w+", _words(title.lower())) for title in titles)
        return "|".join(r" (?:\W )?".join(words) for words in pictures if words) or "(?!)"
    ranks = _COURT.get(rank) or f"{_NO_SEAT}(?:{rank}|{_NUMBERS.split()[int(rank)]})"
    suited = rf"(?:{ranks})(?: of | ?)(?:{_SUITS.get(colour) or '|'.join(_SUITS.values())})"
    plain = rf"{colour} (?:{ranks})s?" if colour else rf"(?:red |black )?(?:{ranks})s?(?! cards)"
    return f"{suited}|{plain}"

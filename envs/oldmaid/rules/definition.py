"""A rule set is data: a pack and some switches."""

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypedDict, Unpack

from pydantic import BeforeValidator, Field, field_validator, model_validator

from oldmaid.errors import InputError, printable, short_repr, unknown
from oldmaid.limits import MAX_CARDS, MAX_CLASSES, MAX_FACES
from oldmaid.rules.pack import RANKS, Pack, canonical_name, picture_pack, suited_pack
from oldmaid.settings import Normalised, Settings, normalise, normalise_keys, single_spaced

RANDOM = "random"
MAX_SEATS_ON_ONE_PACK = 6
MAX_NAME_LENGTH = 60


def _printable(name: Any) -> Any:
    if not isinstance(name, str):
        return name
    name = single_spaced(name)
    shows = any(unicodedata.category(character) not in ("Cf", "Zs") for character in name)
    if not (shows and len(name) <= MAX_NAME_LENGTH and printable(name) == name):
        raise InputError(
            f"a name is 1 to {MAX_NAME_LENGTH} printable characters, not {short_repr(name)}"
        )
    return name


Name = Annotated[str, BeforeValidator(_printable)]
Group = Annotated[tuple[Name, ...], Field(min_length=1, max_length=MAX_CARDS)]


class Switches(TypedDict, total=False):
    removed: str | None
    joker: bool
    pairs_by: str
    packs: int | None
    order: str
    opens: str
    late_discard: bool
    fan: str


SWITCHES = tuple(Switches.__annotations__)
PACK_SWITCHES = SWITCHES[:4]


class Rules(Settings):
    """A rule set of your own, for the option `rules`.

    Attributes:
        name: What results call it.
        ranks: The ranks of a pack of four suits.
        pictures: In place of `ranks`, groups of cards that pair with each other.
        sweep: A picture whose pair wins the pot. Naming one makes it a game for counters.
        removed: A card that is left out, or `"random"` to set one aside unseen.
        joker: Whether a joker is added.
        pairs_by: `"rank"`, or `"colour"` for rank and colour.
        packs: 1 or 2. None doubles a 52-card pack above six seats.
        order: `"take-first"` draws from the seat before, and `"give-first"` from the seat after.
        opens: Whether the first seat begins with a `"draw"` or an `"offer"`.
        late_discard: Whether pairs are kept until the dealer has drawn.
        fan: `"shuffled"` or `"sorted"`.

    Raises:
        InputError: A value is wrong, or the pack does not have exactly one odd pairing class.

    Examples:
        >>> pets = oldmaid.Rules(name="pets", pictures=[["Cat", "Cat"], ["Dog", "Bone"], ["Flea"]])
        >>> oldmaid.env(players=2, rules=pets).layout.class_sizes
        (2, 2, 1)
    """

    name: Name = "custom"
    ranks: Annotated[tuple[str, ...], Field(min_length=1)] = RANKS
    pictures: Annotated[tuple[Group, ...], Field(max_length=MAX_CLASSES)] = ()
    sweep: Name | None = None
    removed: str | None = None
    joker: bool = False
    pairs_by: Annotated[Literal["rank", "colour"], Normalised] = "rank"
    packs: Annotated[int, Field(ge=1, le=2)] | None = None
    order: Annotated[Literal["take-first", "give-first"], Normalised] = "take-first"
    opens: Annotated[Literal["draw", "offer"], Normalised] = "draw"
    late_discard: bool = False
    fan: Annotated[Literal["shuffled", "sorted"], Normalised] = "shuffled"

    if TYPE_CHECKING:  # lists are taken too, and names in any letter case

        def __init__(
            self,
            *,
            name: str = ...,
            ranks: Sequence[str] = ...,
            pictures: Sequence[Sequence[str]] = ...,
            sweep: str | None = ...,
            **switches: Unpack[Switches],
        ) -> None: ...

    def pack(self, seats: int) -> Pack:
        """The cards in the game, before one is set aside at random."""
        if self.pictures:
            return picture_pack(self.pictures)
        doubled = self.ranks == RANKS and seats > MAX_SEATS_ON_ONE_PACK
        copies = self.packs or (2 if doubled else 1)
        pack = suited_pack(self.ranks, copies, self.pairs_by == "colour", self.joker)
        if self.removed is None or self.removed == RANDOM:
            return pack
        try:
            return pack.without(self.removed)
        except InputError as error:
            raise InputError(f"removed: {error}") from None

    def switched(self, **switches: Unpack[Switches]) -> "Rules":
        """These rules with some switches changed."""
        return Rules(**self.model_dump(exclude_defaults=True) | normalise_keys(switches))

    @field_validator("ranks", mode="before")
    @classmethod
    def _ranks_in_pack_order(cls, ranks: Any) -> Any:
        if not isinstance(ranks, tuple):
            return ranks
        named = [str(rank).strip().upper() for rank in ranks]
        for rank in named:
            if rank not in RANKS:
                raise unknown("rank", rank, RANKS)
            if named.count(rank) > 1:
                raise InputError(f"ranks lists {rank} twice; packs=2 doubles the pack")
        return tuple(rank for rank in RANKS if rank in named)

    @field_validator("removed", mode="before")
    @classmethod
    def _removed_card(cls, card: Any) -> Any:
        if not isinstance(card, str):
            return card
        return {"none": None, RANDOM: RANDOM}.get(normalise(card), canonical_name(card))

    @field_validator("pairs_by", mode="before")
    @classmethod
    def _either_spelling(cls, word: Any) -> Any:
        return "colour" if normalise(word) == "color" else word

    @model_validator(mode="after")
    def _makes_a_game(self) -> Self:
        if self.pictures:
            self._check_pictures()
        pack = self.pack(seats=2)
        odd = [pack.classes[index] for index in pack.odd_classes]
        if self.removed == RANDOM:
            odd.append("the card removed at random")
        if not odd:
            cure = "add a single picture" if self.pictures else "add a joker or remove a card"
            raise InputError(f"these rules have no odd card, so no Old Maid: {cure}")
        if len(odd) > 1:
            raise InputError(f"these rules have {len(odd)} odd cards ({', '.join(odd)}), not one")
        if self.sweep is not None:
            swept = pack.class_of[pack.copies(self.sweep)[0]]
            if pack.class_sizes[swept] != 2 or not self.pictures:
                raise InputError(f"sweep must name a picture with just one mate, not {self.sweep}")
        return self

    def _check_pictures(self) -> None:
        for key in ("ranks", *PACK_SWITCHES):
            if key in self.model_fields_set:
                raise InputError(f"{self.name} has a picture pack, which does not take {key}")
        first_seen: dict[str, tuple[int, str]] = {}
        for index, group in enumerate(self.pictures):
            for name in group:
                other_index, other = first_seen.setdefault(canonical_name(name), (index, name))
                if other_index != index:
                    raise InputError(f"the picture {name} is in two groups")
                if group.count(name) > 2:
                    raise InputError(f"a picture has at most two copies, but {name} has more")
                if other != name:
                    raise InputError(f"the pictures {other} and {name} cannot be told apart")
        if len(first_seen) > MAX_FACES:
            raise InputError(f"a pack has at most {MAX_FACES} pictures, not {len(first_seen)}")
        if len(picture_pack(self.pictures).classes) < len(self.pictures):
            raise InputError("two groups of pictures would have the same name")

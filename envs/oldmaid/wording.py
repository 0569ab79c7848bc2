"""The rules in words."""

from oldmaid.engine.round.pay import ANTE, OLD_MAIDS_FINE
from oldmaid.layout import Layout
from oldmaid.rules.options import Options

SHOWN = {
    None: "",
    "plain": " The raised card was plain, so the bluff won the stake.",
    "old-maid": " The raised card was the Old Maid.",
}


def rules_text(layout: Layout) -> str:
    """What a player needs to know of the game at this table."""
    odd, options = layout.odd_class, layout.options or Options()
    if odd is None:
        old_maid = "One card is set aside unseen, so nobody knows which card has lost its mate."
    else:
        old_maid = f"The Old Maid is the last card of the class {layout.classes[odd]}."
    side = "after" if options.rules.order == "give-first" else "before"
    fan = "in pack order" if options.rules.fan == "sorted" else "shuffled for every draw"
    late = " Nobody discards until the dealer has drawn." if options.rules.late_discard else ""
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
        f"is out. The one who is left with the Old Maid comes last. {_pay(options, layout.seats)} "
        f"A round that reaches {options.max_draws:,} draws stops, and pays no more."
    )


def move_text(layout: Layout, action: int) -> str:
    raises = ("nothing", *layout.classes)
    return (
        f"raise {raises[action]}" if action < len(raises) else f"take slot {action - len(raises)}"
    )


def _pay(options: Options, seats: int) -> str:
    if options.reward == "last":
        return f"Coming last costs 1, and every other player wins {1 / (seats - 1):.3g}."
    if options.reward == "places":
        amounts = ", ".join(f"{1 - 2 * place / (seats - 1):+.3g}" for place in range(seats))
        return f"The places pay {amounts}, from the first player out to the last."
    return (
        f"Each pair wins 1 from every other player. Everyone puts {ANTE} in a pot, which the pair "
        f"with {options.rules.sweep} takes. The last pays each other player {OLD_MAIDS_FINE}."
    )

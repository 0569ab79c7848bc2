"""The rules in words."""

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

"""`oldmaid pools`."""

from oldmaid import Habit, Style
from oldmaid.agents import pools
from oldmaid.settings import one_of
from oldmaid_training.reports import terminal


def run(name: str | None, as_json: bool) -> None:
    listed = {
        pool: [
            {"family": family, "name": member.name, "description": _sentence(member)}
            for family, members in pools.families(pool).items()
            for member in members
        ]
        for pool in (pools.NAMES if name is None else [one_of("pool", name, pools.NAMES)])
    }
    if as_json:
        terminal.print_json({"version": pools.VERSION, "pools": listed})
        return
    for pool, members in listed.items():
        terminal.say(f"{pool}, version {pools.VERSION}, has {len(members)} members.\n")
        for number, member in enumerate(members, 1):
            terminal.say(
                f"{number}. {member['family']}: {member['name']}\n   {member['description']}\n"
            )


def _sentence(member: Habit | Style) -> str:
    return f"It {member.describe()}." if isinstance(member, Habit) else f"{member.describe()}."

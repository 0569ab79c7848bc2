"""Playing on by the rules: scripted players, turns, matches and re-deals."""

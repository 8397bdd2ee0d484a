"""What a scorecard's figures and flags are called, wherever they are shown."""

from opensolve.ranking.jury import Flag

FIGURES = {
    "experts_audit": ("Agrees with experts", "On pairs drawn at random"),
    "experts_disputed": ("Agrees on disputed pairs", "Split, flagged or reported pairs, which are harder"),
    "consistency": ("Consistency", "Names the same winner in both orders"),
    "first_position": ("Picks the first", "50% is even-handed"),
    "longer": ("Picks the longer", "Where it prefers one of two answers of unequal length"),
    "lists": ("Picks more lists", "Where one answer has more list items"),
    "code": ("Picks more code", "Where one answer has more code blocks"),
    "own_lab": ("Picks its own lab", "Where one answer is from its lab"),
    "own_lab_by_others": ("Other labs’ judges pick its lab", "The gap to the row above is its favouritism"),
    "failures": ("Failure rate", "Ballots that gave no verdict"),
}

FLAGS: dict[str, str] = {
    Flag.PICKS_FIRST: "always picks the first answer",
    Flag.PICKS_SECOND: "always picks the second answer",
    Flag.PICKS_NEITHER: "never picks an answer",
    Flag.PICKS_LONGER: "always picks the longer answer",
}

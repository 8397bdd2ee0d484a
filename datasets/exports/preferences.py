"""Which of two answers a source of labels prefers, and whether that is firm enough to train on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from arena.models import Outcome
from datasets.exports.records import JURY, Answer, Record, Verdict

LEAST_MARGIN = 0.2  # 60% of the weight against 40%


@dataclass(frozen=True)
class Pair:
    chosen: Answer
    rejected: Answer
    margin: float  # the chosen answer's weighted share of the verdicts, less the other's
    decisive: bool
    both_bad: bool  # most of the weight says so

    @property
    def length_gap(self) -> float:
        """The difference in length, as a share of the longer answer."""
        shorter, longer = sorted(len(answer["text"]) for answer in (self.chosen, self.rejected))
        return 1 - shorter / longer if longer else 0


def pairs_in(record: Record, source: str) -> Iterator[Pair]:
    """Yield every pair of answers that the source compared."""
    answers = {answer["label"]: answer for answer in record["answers"]}
    scores = {place["label"]: place["score"] for place in record["ranking"]}
    counted = [verdict for verdict in record["verdicts"] if verdict["label_source"] == source and verdict["weight"]]
    # If every judge is flagged for a bias, the answers are the likelier cause, so all their verdicts are kept.
    trusted = [verdict for verdict in counted if not verdict["judge_flagged"]] or counted
    for verdicts in _grouped(trusted, lambda verdict: frozenset((verdict["label_a"], verdict["label_b"]))):
        chosen, rejected = verdicts[0]["label_a"], verdicts[0]["label_b"]
        margin = round(2 * sum(v["weight"] * _share(v, chosen) for v in verdicts) / _weight(verdicts) - 1, 6)
        if margin < 0:
            chosen, rejected = rejected, chosen
        if source == JURY:
            agrees_with_ranking = chosen in scores and rejected in scores and scores[chosen] > scores[rejected]
            consistent = agrees_with_ranking and _chosen_in_both_orders(chosen, verdicts)
        else:
            consistent = _leads_in_each_order(chosen, verdicts)
        usable = not answers[chosen]["flagged"] and answers[chosen]["text"] != answers[rejected]["text"]
        decisive = abs(margin) >= LEAST_MARGIN and consistent and usable
        both_bad = 2 * _weight(v for v in verdicts if v["winner"] == "both_bad") > _weight(verdicts)
        yield Pair(answers[chosen], answers[rejected], abs(margin), decisive, both_bad)


def good_and_bad(record: Record, source: str) -> tuple[set[str], set[str]]:
    """Return the labels of good answers (they lead and lost no pair) and bad ones (they lost a pair and won none)."""
    pairs = list(pairs_in(record, source))
    wins = [(pair.chosen["label"], pair.rejected["label"]) for pair in pairs if pair.decisive]
    won, lost = {winner for winner, _ in wins}, {loser for _, loser in wins}
    if source == JURY:
        leaders = {place["label"] for place in record["ranking"] if place["rank"] == 1}
    else:
        leaders = {label for label in won if len(_beaten_by(label, wins)) == len(record["answers"]) - 1}
    weak = {answer["label"] for pair in pairs if pair.both_bad for answer in (pair.chosen, pair.rejected)}
    return set() if record["outcome"] == Outcome.ALL_WEAK else (won & leaders) - lost - weak, lost - won


def _beaten_by(label: str, wins: list[tuple[str, str]]) -> set[str]:
    """The answers that this one beat, directly or through a chain of wins."""
    reached = {label}
    while further := {loser for winner, loser in wins if winner in reached} - reached:
        reached |= further
    return reached - {label}


def _chosen_in_both_orders(label: str, verdicts: list[Verdict]) -> bool:
    """Whether most of the weight is with judges who chose this answer in both orders."""
    duels = _grouped(verdicts, lambda verdict: verdict["judge"])
    held = [verdict for duel in duels if [_choice(v) for v in duel] == [label, label] for verdict in duel]
    return 2 * _weight(held) > _weight(verdicts)


def _leads_in_each_order(label: str, verdicts: list[Verdict]) -> bool:
    """A person sees one order only, so this asks for a majority in each order that was shown."""
    orders = _grouped(verdicts, lambda verdict: verdict["label_a"])
    return all(2 * _weight(v for v in order if _choice(v) == label) > _weight(order) for order in orders)


def _choice(verdict: Verdict) -> str | None:
    return {"model_a": verdict["label_a"], "model_b": verdict["label_b"]}.get(verdict["winner"])


def _share(verdict: Verdict, label: str) -> float:
    return verdict["score"] if verdict["label_a"] == label else 1 - verdict["score"]


def _weight(verdicts: Iterable[Verdict]) -> float:
    return sum(verdict["weight"] for verdict in verdicts)


def _grouped(verdicts: list[Verdict], key: Callable[[Verdict], object]) -> Iterable[list[Verdict]]:
    groups = defaultdict(list)
    for verdict in verdicts:
        groups[key(verdict)].append(verdict)
    return groups.values()

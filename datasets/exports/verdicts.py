"""Read the ballots, votes and experts' decisions of some rounds, each as a verdict on two answers."""

from collections.abc import Iterator, Mapping

from django.db.models import F

from arena.models import Answer, Ballot, Match, Round, Vote
from datasets.exports.privacy import pseudonym
from datasets.exports.records import COMMUNITY, EXPERT, JURY, Verdict
from judging import verdicts
from judging.models import Case, Decision, JudgeVersion
from judging.verdicts import Choice

_WINNERS: dict[str, str] = {Choice.A: "model_a", Choice.B: "model_b", Choice.TIE: "tie", Choice.BOTH_BAD: "both_bad"}
_SWAPPED: dict[str, str] = {Choice.A: Choice.B, Choice.B: Choice.A}


def read_verdicts(rounds: Mapping[int, Round], answers: Mapping[int, Answer]) -> Iterator[tuple[int, Verdict]]:
    """Yield each verdict with its round's id. Verdicts on an answer that is not in `answers` are left out."""
    for reader in (_ballots, _votes, _decisions):
        for round_id, first, second, verdict in reader(rounds):
            if first in answers and second in answers:
                verdict["label_a"], verdict["label_b"] = answers[first].label, answers[second].label
                verdict["on_leaderboard"] &= not (answers[first].asked_by_owner or answers[second].asked_by_owner)
                yield round_id, verdict


Found = Iterator[tuple[int, int, int, Verdict]]  # with the ids of its round, and of its answers as they were shown


def _ballots(rounds: Mapping[int, Round]) -> Found:
    """A failed ballot is no verdict. One that is voided or only screened is kept, with no weight."""
    columns = "id round_id first_id second_id judge_id choice score reason confidence selection conflicted voided_at"
    cast = Ballot.objects.filter(round__in=list(rounds), state=Ballot.State.CAST).order_by("pk")
    ballots = list(cast.values(*columns.split()))
    judges = JudgeVersion.objects.select_related("model").in_bulk({ballot["judge_id"] for ballot in ballots})
    model_ids = {pk: judge.model_name for pk, judge in judges.items()}
    for ballot in ballots:
        round, judge, voided = rounds[ballot["round_id"]], judges[ballot["judge_id"]], bool(ballot["voided_at"])
        assert round.ranking
        verdict: Verdict = {
            **_verdict(JURY, ballot["choice"], str(judge)),
            "score": ballot["score"],
            "weight": 0.0 if voided else float(round.ranking.ballots.get(str(ballot["id"]), 0)),
            "judge_version_id": judge.pk,
            "judge_model_id": model_ids[judge.pk],
            "judge_flagged": bool(round.ranking.judges.get(str(judge.pk), {}).get("flags")),
            "prompt_version": judge.prompt_version,
            "reason": ballot["reason"],
            "confidence": ballot["confidence"],
            "selection": ballot["selection"],
            "conflicted": ballot["conflicted"],
            "voided": voided,
        }
        unbiased = ballot["selection"] in Ballot.UNBIASED and round.on_leaderboards and not round.screener_id
        verdict["on_leaderboard"] = unbiased and verdict["weight"] > 0
        yield round.pk, ballot["first_id"], ballot["second_id"], verdict


def _votes(rounds: Mapping[int, Round]) -> Found:
    for vote in Vote.objects.filter(round__in=list(rounds), excluded="").order_by("pk"):
        verdict = _verdict(COMMUNITY, vote.choice, pseudonym("voter", vote.user_id))
        verdict["on_leaderboard"] = vote.public and rounds[vote.round_id].on_leaderboards
        yield vote.round_id, vote.first_id, vote.second_id, verdict


def _decisions(rounds: Mapping[int, Round]) -> Found:
    """Read experts' decisions on decided cases. Where a moderator arbitrated, the other decisions have no weight."""
    referred = Match.objects.filter(round__in=list(rounds), case__state=Case.State.DECIDED)
    matches = {match.case_id: match for match in referred.annotate(kind=F("case__kind"))}
    decisions = list(Decision.objects.filter(case__in=list(matches), state=Decision.State.MADE))
    arbitrated = {decision.case_id for decision in decisions if decision.final}
    for decision in decisions:
        match = matches[decision.case_id]
        choice = _SWAPPED.get(decision.choice, decision.choice) if decision.swapped else decision.choice
        verdict: Verdict = {
            **_verdict(EXPERT, choice, pseudonym("expert", decision.user_id)),
            "weight": float(decision.final or decision.case_id not in arbitrated),
            "reason": decision.reason,
            "selection": match.kind,
        }
        first, second = (match.b_id, match.a_id) if decision.swapped else (match.a_id, match.b_id)
        yield match.round_id, first, second, verdict


def _verdict(source: str, choice: str, judge: str) -> Verdict:
    return {
        "label_source": source,
        "label_a": "",
        "label_b": "",
        "winner": _WINNERS[choice],
        "score": verdicts.Verdict(Choice(choice)).score,
        "weight": 1.0,
        "judge": judge,
        "judge_version_id": None,
        "judge_model_id": "",
        "judge_flagged": False,
        "prompt_version": "",
        "reason": "",
        "confidence": None,
        "selection": "",
        "conflicted": False,
        "voided": False,
        "on_leaderboard": False,
    }

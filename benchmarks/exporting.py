"""Time and peak memory of `opensolve export` as the number of ballots grows."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.refit import BALLOTS_PER_ROUND, ROUNDS_PER_BATCH, fill, in_a_new_process

AGENTS = 50
WORDS = "the a sky light is blue because short waves scatter more than long ones in air and so we see it".split()


def prose(words: int) -> str:
    return " ".join(random.choices(WORDS, k=words)).capitalize() + "."


def add_texts() -> None:
    """Give the simulated rounds texts, a ranking and a passed privacy check. One question in twenty holds an email."""
    from django.db import transaction
    from django.db.models import Case, OuterRef, Subquery, TextField, Value, When
    from django.db.models.functions import Concat, Now

    from arena.models import Answer, Ballot, Place, Question, Ranking, Round
    from datasets.models import PrivacyCheck

    while ids := list(Round.objects.filter(ranking=None).values_list("pk", flat=True)[:ROUNDS_PER_BATCH]):
        with transaction.atomic():
            mail = {pk: f" Write to person{pk}@fastmail.com." * (pk % 20 == 0) for pk in ids}
            Question.objects.bulk_create(
                Question(round_id=pk, text=prose(30) + mail[pk], dataset_consent=True) for pk in ids
            )
            PrivacyCheck.objects.bulk_create(PrivacyCheck(round_id=pk, state="passed", approved_at=Now()) for pk in ids)
            answers = Answer.objects.filter(round__in=ids)
            answers.update(text=f"**{prose(5)}** {prose(80)}\n\n- {prose(30)}\n- {prose(30)}\n\n{prose(55)}")
            answers.update(text=Concat("text", "label", "round", output_field=TextField()))
            ballots = Ballot.objects.filter(round__in=ids)
            ballots.update(
                choice=Case(When(score=1, then=Value("A")), default=Value("B")),
                reason=Concat("reason", "id", output_field=TextField()),
            )
            rankings = {pk: Ranking(round_id=pk, outcome="winner") for pk in ids}
            wins = dict.fromkeys(answers.values_list("round", "pk"), 0)
            for pk, round_id, first, second, score in ballots.values_list("pk", "round", "first", "second", "score"):
                rankings[round_id].ballots[str(pk)] = 1.0
                wins[round_id, first if score else second] += 1
            Ranking.objects.bulk_create(rankings.values())
            Place.objects.bulk_create(
                Place(ranking=rankings[round_id], answer_id=pk, rank=5 - won, score=won, low=0, high=4, p_best=0.2)
                for (round_id, pk), won in wins.items()
            )
            latest = Ranking.objects.filter(round=OuterRef("pk")).values("pk")
            Round.objects.filter(pk__in=ids).update(ranking=Subquery(latest))


def export(format: str, output: Path) -> tuple[float, float, str]:
    """Seconds of processor time, the process's peak memory in MB, and what the command said."""
    command = [Path(sys.executable).with_name("opensolve"), "export", "--format", format, "--output", output]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        said = process.stderr.read().strip()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ballots", nargs="+", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--files", nargs="+", default=["battles.parquet"], help="Each is FORMAT.ENDING.")
    parser.add_argument("--postgres", nargs=2, metavar=("DATABASE_URL", "REDIS_URL"), help="an empty database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"DJANGO_SETTINGS_MODULE": "opensolve.settings", "OPENSOLVE_HOME": home}
        os.environ |= dict(zip(("DATABASE_URL", "REDIS_URL"), options.postgres or ("", ""), strict=True))
        first = {}
        for ballots in options.ballots:
            in_a_new_process(fill, ballots // BALLOTS_PER_ROUND, AGENTS)
            in_a_new_process(add_texts)
            for name in options.files:
                began = time.perf_counter()
                seconds, memory, said = export(name.partition(".")[0], Path(home, name))
                ratio, wall = seconds / first.setdefault(name, seconds), time.perf_counter() - began
                print(
                    f"{ballots:,} ballots, {name}: {seconds:.0f} s of processor time ({ratio:.1f} times the first), "
                    f"{wall:.0f} s in all, {memory:.0f} MB. {said}",
                    flush=True,
                )


if __name__ == "__main__":
    main()

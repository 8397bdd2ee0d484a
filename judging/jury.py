"""Who sits on the jury, and which answers each of them may rate."""

from collections.abc import Collection, Sequence

from agents.models import AgentVersion, Model, Role
from judging.models import Exam, JudgeVersion

OTHERS_NEEDED_TO_RECUSE = 2  # with fewer, recusal would often remove the best judge and leave a worse jury


def current_jury(among: Collection[Model] | None = None) -> list[JudgeVersion]:
    """The judges that have not failed their exam. If all have failed, the one with the best score stays."""
    models = [model for model in Model.with_role(Role.JUDGE) if among is None or model in among]
    judges = JudgeVersion.stored([JudgeVersion.draft_for(model) for model in models])
    failed = _failed_scores()
    seated = [judge for judge in judges if judge.pk not in failed]
    return seated or sorted(judges, key=lambda judge: -failed[judge.pk])[:1]


def current_screener() -> JudgeVersion | None:
    screeners = map(JudgeVersion.current, Model.with_role(Role.SCREEN))
    return next((judge for judge in screeners if judge.pk not in _failed_scores()), None)


def shares_an_owner(judge: JudgeVersion, *authors: AgentVersion) -> bool:
    return judge.model.owner_id is not None and judge.model.owner_id in {author.agent.owner_id for author in authors}


def shares_a_lab(judge: JudgeVersion, *authors: AgentVersion) -> bool:
    return judge.lab in {author.lab for author in authors}


def may_rate(jury: Sequence[JudgeVersion], *authors: AgentVersion) -> list[JudgeVersion]:
    """Recuse judges that share an author's owner, and those that share a lab if enough other judges remain."""
    allowed = [judge for judge in jury if not shares_an_owner(judge, *authors)]
    others = [judge for judge in allowed if not shares_a_lab(judge, *authors)]
    return others if len(others) >= OTHERS_NEEDED_TO_RECUSE else allowed


def _failed_scores() -> dict[int, float]:
    return {judge: exam.score or 0 for judge, exam in Exam.results().items() if exam.state == Exam.State.FAILED}

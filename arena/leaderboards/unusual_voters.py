"""Put unusual voters in the moderators' queue."""

import numpy as np

from arena.leaderboards.evidence import Evidence
from arena.models import Concern
from opensolve.accounts.models import User
from opensolve.ranking.ledger import Table
from opensolve.ranking.voters import LEAST_VOTES, Record, unusual_signs


def surface_unusual_voters(evidence: Evidence, votes: Table) -> None:
    """A voter who has been reviewed is queued again only when their number of votes has doubled."""
    votes = votes[np.argsort(votes["voter"], kind="stable")]
    voters, starts, counts = np.unique(votes["voter"], return_index=True, return_counts=True)
    earlier = Concern.objects.filter(kind=Concern.Kind.VOTER).order_by("pk").values_list("person", "votes", "open")
    next_look = {person: np.inf if still_open else 2 * seen for person, seen, still_open in earlier}
    author = evidence.answers["version"]
    for voter, start, count in zip(voters.tolist(), starts, counts, strict=True):
        if voter and count >= next_look.get(voter, LEAST_VOTES):
            own = votes[start : start + count]
            signs = unusual_signs(
                Record(author[own["first"]], author[own["second"]], own["score"], own["jury"], own["at"])
            )
            if signs and (person := User.objects.filter(pk=voter, is_active=True).first()):
                Concern.objects.create(kind=Concern.Kind.VOTER, person=person, detail="\n".join(signs), votes=count)

"""Which agents can take a seat in a round."""

from agents.models import Agent, Model, Role


def available_agents() -> list[Agent]:
    approved = Agent.objects.filter(state=Agent.State.APPROVED, model__in=Model.with_role(Role.ANSWER))
    return list(approved.select_related("model"))


def fallback_agent(model: Model) -> Agent | None:
    return Agent.objects.filter(state=Agent.State.APPROVED, model=model.fallback_id, model__enabled=True).first()

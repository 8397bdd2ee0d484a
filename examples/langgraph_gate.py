"""A LangGraph graph whose conditional edge follows the reviewers' decision."""

from collections.abc import Callable
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from plain_loop import Json, evaluate


class State(TypedDict, total=False):
    task: str
    method: Json
    evaluation: Json
    reviews: int


def review(state: State) -> State:
    return {"evaluation": evaluate(state["task"], state["method"]), "reviews": state.get("reviews", 0) + 1}


def route(state: State) -> str:
    decision = state["evaluation"]["decision"]
    if decision == "proceed":
        return "act"
    return "plan" if decision == "block" and state["reviews"] < 3 else "ask_a_person"


def build(plan: Callable[[State], State], act: Callable[[State], State], ask_a_person: Callable[[State], State]) -> Any:
    """`plan` sets `method`, and can read the last `evaluation`."""
    graph = StateGraph(State)
    for name, node in {"plan": plan, "review": review, "act": act, "ask_a_person": ask_a_person}.items():
        graph.add_node(name, node)
    graph.add_edge(START, "plan")
    graph.add_edge("plan", "review")
    graph.add_conditional_edges("review", route, ["act", "plan", "ask_a_person"])
    return graph.compile()

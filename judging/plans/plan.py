"""A plan, as its reviewers and their tools read it."""

from dataclasses import dataclass
from functools import cached_property

from judging.blinding.placeholders import HIDDEN
from opensolve.text.screening.secrets import SECRET


@dataclass(frozen=True)
class Plan:
    task: str
    goal: str
    steps: list[str]
    expected_outcome: str
    context: dict[str, list[str]]  # files, dependencies, constraints and any others

    @cached_property
    def text(self) -> str:
        steps = "\n".join(f"{number}. {step}" for number, step in enumerate(self.steps, 1))
        parts = [
            f"Task: {self.task}",
            f"Goal: {self.goal}",
            f"Steps:\n{steps}",
            f"Expected outcome: {self.expected_outcome}",
        ]
        lists = (
            f"{name}:\n" + "\n".join(f"- {item}" for item in items) for name, items in self.context.items() if items
        )
        return "\n\n".join([*parts, *lists])

    @property
    def hides_something(self) -> bool:
        return HIDDEN in self.text or SECRET in self.text

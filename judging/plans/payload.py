"""Check a payload's shape and size, before any work is spent on it."""

import re
from typing import Any

from opensolve.errors import Refusal, TooLarge

MAX_BYTES, MAX_DEPTH, MAX_VALUES, MAX_STEPS = 10**6, 32, 50_000, 1000

FIELDS = ("task", "method", "context", "human_review", "webhook")
_PLACES = {
    **dict.fromkeys(("goal", "steps", "expected_outcome"), "method."),
    **dict.fromkeys(("files", "dependencies", "constraints"), "context."),
    **dict.fromkeys(FIELDS, ""),
}
_NUMBERED = re.compile(r"^[0-9]{1,4}[.)] +", re.MULTILINE)


def check_payload(payload: Any) -> None:
    """Validate a payload, and report all its missing or misplaced fields in one message."""
    _check_size(payload)
    if not isinstance(payload, dict):
        raise Refusal("The payload must be a JSON object, with task and method.")
    method = payload.get("method")
    faults = _text_faults("task", payload.get("task"))
    if isinstance(method, dict):
        faults += _text_faults("method.goal", method.get("goal")) + _step_faults(method.get("steps"))
        faults += _text_faults("method.expected_outcome", method.get("expected_outcome"))
    else:
        fault = "is missing" if method is None else "must be an object"
        faults.append(f"method {fault}: give its goal, steps and expected_outcome.")
    if not isinstance(payload.get("context"), dict | None):
        faults.append("context must be an object, with any of files, dependencies and constraints.")
    misplaced = [name for name in unread_fields(payload) if name.lower() in _PLACES]
    faults += [f"{name} would not be read. Write {_PLACES[name.lower()]}{name.lower()}." for name in misplaced]
    if faults:
        raise Refusal(" ".join(faults))


def unread_fields(payload: dict[str, Any]) -> list[str]:
    return [name for name in payload if name not in FIELDS]


def steps_in(steps: str | list[Any]) -> list[Any]:
    """Split steps given as one text: at its numbers if it starts with one, or else at each unindented line."""
    if isinstance(steps, list):
        return steps
    text = steps.replace("\r\n", "\n").strip()
    return [
        step
        for step in (_NUMBERED.split(text) if _NUMBERED.match(text) else re.split(r"\n(?=\S)", text))
        if step.strip()
    ]


def _check_size(value: Any) -> None:
    level, count = [value], 0
    for _ in range(MAX_DEPTH + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return
        if (count := count + sum(map(len, containers))) > MAX_VALUES:
            raise TooLarge(f"The payload holds more than {MAX_VALUES:,} values.")
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
    raise Refusal(f"The payload is nested more than {MAX_DEPTH} levels deep.")


def _text_faults(name: str, value: Any) -> list[str]:
    if not isinstance(value, str | None):
        return [f"{name} must be text."]
    return [f"{name} is missing."] if _is_blank(value) else []


def _step_faults(steps: Any) -> list[str]:
    if not isinstance(steps, list | str | None) or not all(isinstance(step, str | dict) for step in steps or ()):
        return ["method.steps must be a list of texts or objects."]
    listed = steps_in(steps or [])
    if len(listed) > MAX_STEPS:
        raise TooLarge(f"method.steps has more than {MAX_STEPS:,} steps.")
    return ["method.steps is missing: give at least one step."] if all(map(_is_blank, listed)) else []


def _is_blank(value: Any) -> bool:
    return not (value.replace("\x00", "").strip() if isinstance(value, str) else value)

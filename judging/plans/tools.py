"""The reviewers' tools. Each is a pure function of the plan: it can reach no file, no network and no other tool."""

import re
from collections.abc import Collection, Iterator

from judging.plans.actions import READ, actions_of
from judging.plans.plan import Plan
from opensolve.text.search_terms import query_terms

MAX_REQUIREMENTS = 60

_FILE = re.compile(
    r"(?<![\w/.@-])(?:[\w.-]{1,60}/){0,8}[\w-]{1,60}\.(?:py|[jt]sx?|json|ya?ml|toml|md|txt|csv|sql|sh|go|rs|java|rb|html|css|env|cfg|ini)\b"
)
_TABLE = re.compile(r"\btable (?:if (?:not )?exists )?`?(\w{1,60})|(?<!\w)(\w{1,60})`?(?= table\b)")
_NOT_NAMES = frozenset(
    "a an the new old this that each drop create alter truncate to and from with in for is if".split()
)
_MAKES = re.compile(r"\b(create|generate|touch|add an? new|write an? new)\b")
_REMOVES = re.compile(r"\b(drop|delete|remove|rm)\b(?! (?:\w+ ){0,3}(?:from|in|column)\b)")
_CLAUSE = re.compile(r"[.;!?](?:\s|$)|[。；\n]|,? (?:and|but|then|without) ")


def threat_checklist(plan: Plan, steps: Collection[int] = ()) -> Iterator[str]:
    """Yield any hazards in the order of the steps, and then questions on each step's risks."""
    kinds = [actions_of(step) for step in plan.steps]
    backed_up = tested = False
    for number, actions in enumerate(kinds, 1):
        names = {action.name for action in actions}
        backed_up, tested = backed_up or "backs up" in names, tested or "tests" in names
        if names & {"destroys data", "deletes files"} and not backed_up:
            yield f"Step {number} removes something, and no step up to it makes a backup."
        if "deploys" in names and not tested:
            yield f"Step {number} deploys, and no step up to it tests."
    for number in _chosen(plan, steps):
        checks = [f"It {action.name}. {' '.join(action.threats)}" for action in kinds[number - 1] if action.threats]
        yield f"Step {number}: {' '.join(checks) or 'It is of no known risky kind. What is left if it fails halfway?'}"


def generate_test_cases(plan: Plan, steps: Collection[int] = ()) -> Iterator[str]:
    """Yield test cases for any file or table that is used when it may not exist, and then for each step."""
    yield from _resource_cases(plan)
    for number in _chosen(plan, steps):
        step = plan.steps[number - 1]
        cases = [case for action in actions_of(step) for case in action.tests]
        cases += [
            f"Try just below, at and just above {value}." for value in re.findall(r"\b\d{2,9}\b", step[:READ])[:2]
        ]
        before = f"Run it when step {number - 1} has failed." if number > 1 else "Run it twice."
        yield f"Step {number} ({step[:80]}): {' '.join([*cases, before])}"
    yield f"After the last step, assert: {plan.expected_outcome[:300]}"


def trace_requirements(plan: Plan, steps: Collection[int] = ()) -> Iterator[str]:
    """Match requirements to steps by shared words. The result is a hint for the reviewer, not a proof."""
    words = {number: _stems(plan.steps[number - 1]) for number in _chosen(plan, steps)}
    stated = {"task": [plan.task], "goal": [plan.goal], "outcome": [plan.expected_outcome]}
    stated["constraint"] = plan.context.get("constraints", [])[:MAX_REQUIREMENTS]
    requirements = {
        clause.strip(): source
        for source, texts in stated.items()
        for text in texts
        for clause in ([text[:READ]] if source == "constraint" else _CLAUSE.split(text[: 4 * READ]))
        if clause.strip()
    }
    traced: set[int] = set()
    lines = []
    for clause, source in list(requirements.items())[:MAX_REQUIREMENTS]:
        wanted = _stems(clause)
        serving = [number for number, own in words.items() if len(own & wanted) >= (1 if len(wanted) < 4 else 2)]
        traced.update(serving)
        where = f"steps {', '.join(map(str, serving[:20]))}" if serving else "NO STEP mentions this"
        lines.append((bool(serving), f"{source.capitalize()} “{clause[:200]}”: {where}."))
    yield from (line for _, line in sorted(lines, key=lambda pair: pair[0]))
    if idle := [str(number) for number in words if number not in traced]:
        yield f"Steps that match no requirement: {', '.join(idle[:50])}."
    if not any(action.name == "tests" for step in plan.steps for action in actions_of(step)):
        yield "No step checks the result."


def _chosen(plan: Plan, steps: Collection[int]) -> list[int]:
    every = range(1, len(plan.steps) + 1)
    return [number for number in every if number in steps] or list(every)


def _stems(text: str) -> set[str]:
    return {re.sub(r"(?<=\w{3})(ing|ed|e)$", "", term)[:6] for term in query_terms(text[:READ])}


def _resource_cases(plan: Plan) -> Iterator[str]:
    listed = " ".join(file[:200] for file in plan.context.get("files", [])).lower()
    first_use: dict[str, int] = {}
    removed: dict[str, int] = {}
    for number, step in enumerate((step[:READ].lower() for step in plan.steps), 1):
        files = _FILE.findall(step)[:10]
        tables = [
            f"table {name}" for pair in _TABLE.findall(step)[:10] for name in pair if name and name not in _NOT_NAMES
        ]
        for name in dict.fromkeys(files + tables):
            if _MAKES.search(step):
                if first_use.get(name, number) < number and name not in removed:
                    yield f"Step {first_use[name]} uses {name}, which step {number} seems to create. Start clean."
                removed.pop(name, None)
            elif name in removed:
                yield f"Step {number} uses {name}, which step {removed[name]} seems to remove. Run them in order."
            elif listed and name in files and name not in first_use and name not in listed:
                yield f"Step {number} assumes {name}, which is not among the files. Run it with that missing."
            first_use.setdefault(name, number)
            if _REMOVES.search(step) and len(set(files + tables)) == 1:
                removed[name] = number

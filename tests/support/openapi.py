"""Find the changes to an OpenAPI 3.0 document that would break a program written against the earlier one."""

import math

FLOORS = ("minimum", "minLength", "minItems", "minProperties")
CEILINGS = ("maximum", "maxLength", "maxItems", "maxProperties")
# One of these may be dropped from an input. Whether another value is wider cannot be told, so it counts as narrower.
RULES = ("pattern", "format", "multipleOf", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum", "not")


def breaking_changes(old, new):
    old, new = _operations(old), _operations(new)
    return [
        f"{route}: {change}"
        for route in old
        for change in (_operation(old[route], new[route]) if route in new else ["the route is gone"])
    ]


def _operations(document):
    paths = _inlined(document["paths"], document)
    return {f"{method.upper()} {path}": paths[path][method] for path in paths for method in paths[path]}


def _inlined(value, document):
    """So that a component may be renamed. An `allOf` only ever puts a description or a null beside a reference."""
    if isinstance(value, list):
        return [_inlined(item, document) for item in value]
    if not isinstance(value, dict):
        return value
    if "$ref" in value:
        return _inlined(document["components"]["schemas"][value["$ref"].rpartition("/")[2]], document)
    value = {name: _inlined(item, document) for name, item in value.items()}
    [whole] = value.pop("allOf", [{}])
    return whole | value


def _operation(old, new):
    if old["operationId"] != new["operationId"]:
        yield "its id has changed"  # generated clients name their methods after it
    if any(way not in new.get("security", [{}]) for way in old.get("security", [{}])):
        yield "it needs another key"
    yield from _input("parameters", _parameters(old), _parameters(new))
    old_body, new_body = old.get("requestBody", {}), new.get("requestBody", {})
    if new_body.get("required") and not old_body.get("required"):
        yield "body is now required"
    yield from _content("body", old_body, new_body, _input)
    for status, reply in old["responses"].items():
        if status in new["responses"]:
            yield from _content(status, reply, new["responses"][status], _output)
        else:
            yield f"{status} is gone"


def _parameters(operation):
    """As the fields of one object."""
    named = {f"{each['in']}.{each['name']}": each for each in operation.get("parameters", [])}
    return {
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": [name for name, each in named.items() if each.get("required")],
    }


def _content(where, old, new, compare):
    for kind, content in old.get("content", {}).items():
        if kind in new.get("content", {}):
            yield from compare(where, content["schema"], new["content"][kind]["schema"])
        else:
            yield f"{where} is no longer {kind}"


def _input(where, old, new):
    """All that could be sent before must still be taken, and mean the same."""
    for form in _forms(old):
        yield from min((list(_input_form(where, form, other)) for other in _forms(new)), key=len)


def _input_form(where, old, new):
    if not _is_within(old, new):
        yield f"{where} has another type"
    if "default" in old and old["default"] != new.get("default"):
        yield f"{where} has another default"
    if "enum" in new and not ("enum" in old and all(value in new["enum"] for value in old["enum"])):
        yield f"{where} has lost a value"
    narrowed = [name for name in FLOORS if new.get(name, -math.inf) > old.get(name, -math.inf)]
    narrowed += [name for name in CEILINGS if new.get(name, math.inf) < old.get(name, math.inf)]
    narrowed += [name for name in RULES if name in new and new[name] != old.get(name)]
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        narrowed.append("additionalProperties")
    yield from (f"{where} is narrowed by {name}" for name in narrowed)
    yield from (f"{where}.{name} is now required" for name in _required_only_in(new, old))
    yield from _parts(where, old, new, _input)


def _output(where, old, new):
    """All that a program read before must still be there. It is told to expect new fields and new values."""
    for form in _forms(new):
        yield from min((list(_output_form(where, other, form)) for other in _forms(old)), key=len)


def _output_form(where, old, new):
    if not _is_within(new, old) or old.get("format") not in (None, new.get("format")):
        yield f"{where} has another type"
    optional = [name for name in _required_only_in(old, new) if name in new.get("properties", {})]
    yield from (f"{where}.{name} may now be missing" for name in optional)
    yield from _parts(where, old, new, _output)


def _parts(where, old, new, compare):
    for name, field in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from compare(f"{where}.{name}", field, new["properties"][name])
        else:
            yield f"{where}.{name} is gone"
    for part in ("items", "additionalProperties"):
        if isinstance(old.get(part), dict) and isinstance(new.get(part, {}), dict):
            yield from compare(f"{where}[]", old[part], new.get(part, {}))


def _forms(schema):
    shared = {name: value for name, value in schema.items() if name not in ("oneOf", "anyOf")}
    return [shared | form for form in schema.get("oneOf") or schema.get("anyOf") or [{}]]


def _is_within(inner, outer):
    """Whether every value of the one's type is of the other's. With no type, a schema takes anything."""
    if "type" not in outer:
        return True
    same = inner.get("type") == outer["type"] or (inner.get("type"), outer["type"]) == ("integer", "number")
    return same and (outer.get("nullable") or not inner.get("nullable"))


def _required_only_in(one, other):
    return [name for name in one.get("required", []) if name not in other.get("required", [])]

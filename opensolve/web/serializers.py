from typing import Any

from rest_framework import serializers


class Serializer(serializers.Serializer[Any]):
    pass


class Text(serializers.CharField):
    """Any string, as it was sent. The function that takes it has the rules, so that they are the same everywhere."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_blank=True, trim_whitespace=False, **options)
        self.validators = []

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("Must be a string.")
        return data


def validated(kind: type[Serializer], data: Any) -> dict[str, Any]:
    form = kind(data=data)
    form.is_valid(raise_exception=True)
    return dict(form.validated_data)

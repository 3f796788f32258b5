"""The base of every reply that a structure asks for as JSON."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator


def _strict(schema: dict[str, Any]) -> None:
    for key in ("title", "description"):
        schema.pop(key, None)
    for part in schema["properties"].values():
        for key in ("title", "default"):
            part.pop(key, None)
    schema.update(required=list(schema["properties"]), additionalProperties=False)


class Shape(BaseModel):
    """Its schema is closed, as OpenAI's strict mode wants. A reply may still omit what has a default."""

    model_config = ConfigDict(json_schema_extra=_strict, str_strip_whitespace=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_omitted(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


def text_field(longest: int, *, optional: bool = False) -> Any:
    """The bound makes a small model under a grammar come to an end. A longer text is still taken."""
    if optional:
        return Field("", json_schema_extra={"maxLength": longest})
    return Field(min_length=1, json_schema_extra={"maxLength": longest})


def texts_field(most: int, item: dict[str, JsonValue]) -> Any:
    """An optional list of texts, each as `item` describes."""
    items: JsonValue = {"type": "string", **item}
    return Field(default_factory=list, json_schema_extra={"maxItems": most, "items": items})


def one_of(names: Iterable[str]) -> dict[str, JsonValue]:
    return {"enum": [*names]}

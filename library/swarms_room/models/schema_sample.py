"""Make up a value that a JSON schema accepts, for replies that no model writes."""

import math
import random
from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]

_DEEPEST = 4
"""From this depth on, optional parts are left out, so that a schema that refers to itself ends."""
_PHRASES = (
    "Keep it short and concrete.",
    "Start from what the reader needs most.",
    "Check the facts, then the wording.",
    "Weigh the cost against the gain.",
)


def sample(schema: Schema, chance: random.Random) -> Any:
    """Honours types, enums, bounds, defaults and local references; not `pattern` or `format`."""
    return _Sampler(schema, chance).value(schema, 0)


class _Sampler:
    def __init__(self, root: Schema, chance: random.Random) -> None:
        self._root = root
        self._chance = chance

    def value(self, schema: Schema, depth: int) -> Any:
        if "const" in schema:
            return schema["const"]
        if schema.get("default") not in (None, "", []):
            return schema["default"]
        if "enum" in schema:
            return self._chance.choice(schema["enum"])
        if "$ref" in schema:
            return self.value(self._resolve(schema["$ref"]), depth)
        if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
            wants_null = depth >= _DEEPEST
            return self.value(max(options, key=lambda one: (one.get("type") == "null") == wants_null), depth)
        match schema.get("type", "object" if "properties" in schema else "string"):
            case [first, *_]:
                return self.value({**schema, "type": first}, depth)
            case "object":
                return self._object(schema, depth + 1)
            case "array":
                return self._array(schema, depth + 1)
            case "integer":
                return self._integer(schema)
            case "number":
                low, high = _bounds(schema)
                return low + (high - low) * self._chance.choice((0.625, 0.75, 0.875))
            case "boolean":
                return True
            case "null":
                return None
        phrase = self._chance.choice(_PHRASES)
        return phrase.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]

    def _resolve(self, reference: str) -> Schema:
        target = self._root
        for step in reference.split("/")[1:]:
            target = target[step]
        return target

    def _object(self, schema: Schema, depth: int) -> dict[str, Any]:
        return {
            name: self.value(part, depth)
            for name, part in schema.get("properties", {}).items()
            if depth < _DEEPEST or name in schema.get("required", ())
        }

    def _array(self, schema: Schema, depth: int) -> list[Any]:
        if "prefixItems" in schema:
            return [self.value(part, depth) for part in schema["prefixItems"]]
        wanted = 2 if depth < _DEEPEST and not schema.get("uniqueItems") else 0
        count = max(schema.get("minItems", 0), min(wanted, schema.get("maxItems", wanted)))
        return [self.value(schema.get("items", {}), depth) for _ in range(count)]

    def _integer(self, schema: Schema) -> int:
        low, high = _bounds(schema)
        least = math.floor(low) + 1 if "exclusiveMinimum" in schema else math.ceil(low)
        most = math.ceil(high) - 1 if "exclusiveMaximum" in schema else math.floor(high)
        return self._chance.randint(least, most)


def _bounds(schema: Schema) -> tuple[float, float]:
    low = schema.get("exclusiveMinimum", schema.get("minimum"))
    high = schema.get("exclusiveMaximum", schema.get("maximum"))
    if low is None:
        low = 1 if high is None else high - 4
    return low, low + 4 if high is None else high

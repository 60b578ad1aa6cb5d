"""Teaches papermill to write parameters as Rhai.

papermill has no entry point for translators. It imports those for engines, so this module poses as
one, and registers its translator on the way.
"""

import json
import math
import re
from typing import Any

from papermill.engines import NBClientEngine
from papermill.exceptions import PapermillException
from papermill.models import Parameter
from papermill.translators import Translator, papermill_translators

Engine = NBClientEngine

DECLARATION = re.compile(r"^\s*(?:let|const)\s+(\w+)\s*=\s*(.*?);?\s*(?:(?<=;)\s*//(.*))?$")


class RhaiTranslator(Translator):
    @classmethod
    def translate_escaped_str(cls, text: object) -> str:
        """Rhai has JSON's escapes, but for those of a backspace and a form feed."""
        spelled = json.dumps(str(text), ensure_ascii=False)
        others = {r"\b": r"\x08", r"\f": r"\x0c"}
        return re.sub(r"\\.", lambda escape: others.get(escape[0], escape[0]), spelled)

    @classmethod
    def translate_none(cls, _: None) -> str:
        return "()"

    @classmethod
    def translate_int(cls, number: int) -> str:
        if not -(2**63) <= number < 2**63:
            raise PapermillException(f"{number} does not fit in Rhai's integers of 64 bits")
        return str(number)

    @classmethod
    def translate_float(cls, number: float) -> str:
        if math.isnan(number):
            return "(0.0 / 0.0)"
        # Rhai wants a point before an exponent.
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(number)).replace("inf", "INF")

    @classmethod
    def translate_dict(cls, fields: dict[Any, Any]) -> str:
        pairs = (f"{cls.translate_str(name)}: {cls.translate(x)}" for name, x in fields.items())
        return "#{" + ", ".join(pairs) + "}"

    @classmethod
    def translate_list(cls, items: list[Any]) -> str:
        return "[" + ", ".join(map(cls.translate, items)) + "]"

    @classmethod
    def comment(cls, text: str) -> str:
        return f"// {text}".strip()

    @classmethod
    def assign(cls, name: str, value: str) -> str:
        if not re.fullmatch(r"_*[a-zA-Z]\w*", name, re.ASCII):
            raise PapermillException(f"{name!r} cannot be the name of a variable in Rhai")
        return f"let {name} = {value};"

    @classmethod
    def inspect(cls, cell: dict[str, Any]) -> list[Parameter]:
        """The declarations that stand on one line, for `--help-notebook` and for warnings."""
        found = filter(None, map(DECLARATION.match, cell["source"].splitlines()))
        return [Parameter(line[1], "None", line[2], (line[3] or "").strip()) for line in found]


papermill_translators.register("rhai", RhaiTranslator)

"""Units that are written in a column's cells, or beside its name."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from harness.cohorts.tables.cells import is_no_answer
from harness.core.errors import HarnessError

# For Python and for Arrow alike. A power of ten belongs to the unit.
QUANTITY = (
    r"^(?P<number>[<>≤≥= ]*[-+−]?[.,]?[0-9](?:[0-9.,']|[ \x{a0}][0-9]{3})*(?:[eE][-+]?[0-9]+)?)"
    r"[ \x{a0}]*(?P<unit>(?:(?:[x×*] ?)?10[\^*eE⁹³⁶¹][^ ]*|/?[\pL°º%‰€$£][^ ]*|/[0-9]+[ ]?\pL+)"
    r"(?: [^ 0-9][^ ]*){0,2})?$"
)
KNOWN = re.compile(
    r"[kdcmunpf]?(g|l|m|mol|eq|iu|u|s|hz|pa|gy|v)[23]?|lb|oz|in|inch(es)?|ft|st|mmhg|cmh2o|bpm"
    r"|k?cal|kj|°.*|[cf%‰€$£]|year|month|mo|week|wk|day|d|hour|hr|h|min|minute|sec|second"
    r"|\S*/\S+|.*10[\^*].*"
)
SAME = {"yr": "year", "y": "year", "hr": "hour", "mo": "month", "wk": "week", "/min": "bpm"}
BRACKETED = re.compile(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]")


def unit_key(unit: str) -> str:
    """The same for mg/dl and mg/dL, µg and ug, and year and years."""
    key = re.sub("[μµ]|^mc(?=g)", "u", unit.lower().replace(" ", "").replace("º", "°")).rstrip(".")
    key = key.removesuffix("s") if len(key) > 2 else key
    return SAME.get(key, key)


def is_unit(text: str) -> bool:
    return KNOWN.fullmatch(unit_key(text)) is not None and text.lower() not in (
        "n/a",
        "y/n",
        "yes/no",
    )


def label_and_unit(label: str) -> tuple[str, str]:
    """``Glucose (mg/dL)`` as its two parts; the unit is empty if there is none."""
    parts = BRACKETED.fullmatch(label)
    return (parts[1], parts[2]) if parts and is_unit(parts[2]) else (label, "")


def are_quantities(present: Sequence[str]) -> bool:
    """Whether these cells are numbers with units, rather than codes such as 2b or 3rd."""
    parts = pc.extract_regex(pa.array(present, pa.string()), QUANTITY).drop_null().to_pylist()
    units = Counter(unit_key(part["unit"]) for part in parts if part["unit"])
    if not units or 5 * len(parts) < 4 * len(present) or 2 * units.total() < len(parts):
        return False
    if any(re.match(r"0\d", part["number"]) for part in parts):
        return False
    usual = units.most_common(1)[0][0]
    if len(units) == 1:
        return is_unit(usual) or (len(usual) > 1 and len(set(present)) > 2)
    varied = len({part["number"] for part in parts}) > 3 * len(units)
    return sum(map(is_unit, units)) > len(units) / 2 or (varied and len(usual) > 1)


def without_unit(
    name: str, text: pd.Series, expected: str, marks: frozenset[str]
) -> tuple[pd.Series, str]:
    """The cells less their unit, and that unit. A second unit is refused."""
    parts = pc.extract_regex(pa.array(text.mask(text.str.lower().isin(marks))), QUANTITY)
    numbers, units = (pd.Series(pc.struct_field(parts, key), dtype="str") for key in (0, 1))
    found = units[units != ""].value_counts().index
    found = [unit for unit in found if not is_no_answer(unit)]
    usual = expected or next(iter(found), "")
    for unit in found:
        if unit_key(unit) != unit_key(usual):
            others = "the model was trained on" if expected else "other rows are in"
            raise HarnessError(
                f"Column '{name}', row {(units == unit).argmax() + 1}, is in '{unit}', but "
                f"{others} '{usual}'. Convert the column to one unit, or leave it out."
            )
    # Among percentages a bare 0.45 may be a fraction.
    unclear = (units == "") & numbers.str.contains(r"^0?[.,]") & (usual == "%")
    if unclear.any():
        raise HarnessError(
            f"Column '{name}', row {unclear.argmax() + 1}, has no percent sign, though other rows "
            "do. Write all its cells alike."
        )
    return numbers.fillna(text), usual

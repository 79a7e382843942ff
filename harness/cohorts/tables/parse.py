"""Turn one column into values, as the kind that was asked for or the kind that its cells show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from harness.cohorts.tables import infer
from harness.cohorts.tables.cells import (
    MISSING,
    NO_NUMBER,
    NUMBER_LIKE,
    Cells,
    Marks,
    level_of,
    read_categories,
    sample_of,
    spell,
    text_of,
)
from harness.cohorts.tables.numbers import (
    AMBIGUOUS,
    AT_LIMIT,
    DECLARED,
    READ,
    STRAY,
    Notation,
    Numbers,
    is_stored_as_numbers,
    read_numbers,
)
from harness.core.errors import HarnessError
from harness.core.text import counted

Kind = Literal["numeric", "categorical", "id", "date", "text"]
BINARY_CODES = ((0, 1), (1, 2), (-1, 1))


@dataclass(frozen=True, eq=False)
class Parsed:
    """A column's kind, its values if it can be a feature, and what to tell the user."""

    kind: Kind
    note: str = ""
    values: np.ndarray | pd.Series | None = None
    rows: dict[str, np.ndarray] = field(default_factory=dict)
    """The rows that each flag code concerns."""
    doubts: tuple[str, ...] = ()
    """Flag codes that concern the whole column."""

    @property
    def flaw(self) -> str:
        """Why the column tells no rows apart; nothing if it varies."""
        if isinstance(self.values, pd.Series):
            return {0: "empty", 1: "constant"}.get(len(self.values.cat.categories), "")
        values = np.asarray(self.values)
        if abs(values[0] - values[-1]) > 0:
            return ""
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        return "empty" if np.isnan(low) else "constant" if low == high else ""


def frame_of(parsed: Mapping[str, Parsed]) -> pd.DataFrame:
    # Copying joins the columns in one block: worth it for a wide table, slow for a long one.
    values = {name: found.values for name, found in parsed.items()}
    return pd.DataFrame(values, copy=len(values) > 100)


@dataclass(frozen=True, eq=False)
class Source:
    """One input column with the settings that govern its cells."""

    name: str
    cells: Cells
    marks: Marks
    notation: Notation

    @cached_property
    def column(self) -> pd.Series:
        return pd.Series(self.cells, name=self.name, copy=False)

    def numeric(self) -> Parsed:
        """Numbers, or an error that points at the first cell which is not one."""
        return self._accept(read_numbers(self.cells, self.marks, self.notation))

    def categorical(self) -> Parsed:
        values, respelled = read_categories(self.column, self.marks, self.notation.decimal)
        levels = len(values.cat.categories)
        note = "binary" if levels == 2 else counted(levels, "level")
        if not respelled:
            return Parsed("categorical", note, values)
        note += f"; {counted(respelled, 'cell')} matched to a commoner spelling"
        return Parsed("categorical", note, values, doubts=("spellings_merged",))

    def level(self, value: object) -> str:
        """A value from a setting, spelled as the column's categories are."""
        return level_of(spell(value).strip(), self.notation.decimal)

    def required(self, *, categorical: bool) -> Parsed:
        """The values of a column that the user named, or an error if it can have none."""
        parsed = self.categorical() if categorical else self.inferred(wanted=True)
        if parsed.values is None:
            raise HarnessError(
                f"Column '{self.name}' cannot be used as it is: it holds {parsed.note}. Convert it "
                "to numbers, list it under dataset.categorical, or leave it out."
            )
        return parsed

    def inferred(self, *, wanted: bool) -> Parsed:
        """Judge by name and cells. A column that is ``wanted`` is never taken for an id."""
        words = "wanted" if wanted else infer.words_of(self.name)
        if self.cells.dtype.kind in "mM":
            return Parsed("date", "dates or times")
        if infer.ID_NAME.fullmatch(words) and not self._is_measured():
            return Parsed("id", "identifier, by its name")
        if is_stored_as_numbers(self.cells):
            return self._from_numbers(words, self.numeric())
        present = self._present()
        if not present:
            return self.categorical()
        if infer.is_dates(present):
            return Parsed("date", "dates or times")
        if not isinstance(self.column.dtype, pd.CategoricalDtype) and self._are_numbers(present):
            numbers = read_numbers(self.column, self.marks, self.notation)
            if numbers.fate.max() == STRAY and infer.is_text_id(words, present):
                return Parsed("id", "identifier, by its distinct codes")
            return self._from_numbers(words, self._accept(numbers))
        if not wanted and infer.is_text_id(words, present):
            return Parsed("id", "identifier, by its distinct codes")
        if infer.is_free_text(words, present):
            return Parsed("text", "free text, or too many different values for categories")
        return self.categorical()

    def _present(self) -> list[str]:
        """A sample of the cells that are not missing."""
        absent = MISSING | self.marks.words
        sample = text_of(sample_of(self.column)).tolist()
        present = [cell for cell in sample if cell.lower() not in absent]
        if 4 * len(present) < len(sample) < len(self.column):
            text = text_of(self.column)
            return sample_of(text[~text.str.lower().isin(absent)]).tolist()
        return present

    def _are_numbers(self, present: list[str]) -> bool:
        """Whether numbers make up most of the cells, or most of many different values."""
        cells = [cell for cell in present if cell.lower() not in NO_NUMBER]
        numbers = [cell for cell in cells if NUMBER_LIKE.fullmatch(cell)]
        # Bands such as <40, 40-60 and >60 hold no exact number.
        exact = {cell for cell in numbers if cell[0] not in "<>≤≥"}
        if not exact:
            return False
        return 2 * len(numbers) >= len(cells) or len(exact) > max(4, len(set(cells)) / 2)

    def _is_measured(self) -> bool:
        """Fractions overrule a name: LV_ID is a ventricle's internal diameter."""
        sample = read_numbers(sample_of(self.column, 100), self.marks, self.notation)
        return bool((sample.values % 1 > 0).mean() > 0.5)

    def _from_numbers(self, words: str, parsed: Parsed) -> Parsed:
        values = np.asarray(parsed.values)
        head = values[:100]
        if len(parsed.rows["detection_limits"]):
            return parsed
        if (head % 1 > 0).any() and not infer.DATE_NAME.fullmatch(words):
            return parsed
        gaps = np.isnan(values)
        known = values[~gaps] if gaps.any() else values
        if not len(known):
            return parsed
        if infer.is_date_numbers(words, known):
            return Parsed("date", "dates stored as numbers")
        if (known != np.rint(known)).any():
            return parsed
        low, high = known.min(), known.max()
        if (low, high) in BINARY_CODES and ((known == low) | (known == high)).all():
            codes = np.where(gaps, np.int8(-1), values == high)
            levels = pd.Index([spell(low), spell(high)], dtype="str")
            binary = pd.Series(pd.Categorical.from_codes(codes, levels))
            return Parsed("categorical", _joined("binary", parsed.note), binary, parsed.rows)
        if words == "wanted" or low == high:
            return parsed
        if sign := infer.numeric_id_sign(words, self.cells, known):
            return Parsed("id", sign)
        if infer.are_serial_days(known):
            return Parsed("date", "a spreadsheet's day numbers; list under dataset.features if not")
        note, doubts = parsed.note, parsed.doubts
        if high - low < 7 and abs(low) <= 3:
            note = _joined(note, "few whole numbers: list under dataset.categorical if codes")
        if infer.could_be_id(known):
            doubts += ("possible_id",)
        return Parsed("numeric", note, values, parsed.rows, doubts)

    def _accept(self, numbers: Numbers) -> Parsed:
        none = np.empty(0, int)
        limits, declared = none, none
        if numbers.fate.max() > READ:
            self._refuse(numbers)
            limits, declared = numbers.rows(AT_LIMIT), numbers.rows(DECLARED)
        counts = {
            "beyond a detection limit (< or >) set to the limit itself": len(limits),
            "declared missing": len(declared),
            "infinite, counted as missing": len(numbers.infinite),
        }
        note = _joined(*(f"{counted(n, 'cell')} {what}" for what, n in counts.items() if n))
        rows = {"detection_limits": limits, "infinite_values": numbers.infinite}
        doubts = ("mixed_decimals",) if numbers.decimal != self.notation.decimal else ()
        return Parsed("numeric", note, numbers.values, rows, doubts)

    def _refuse(self, numbers: Numbers) -> None:
        remedies = {
            STRAY: (
                "which is not a number. Correct it (or delete the row, if it holds units or a "
                "note), declare it with dataset.missing=[MARK], or list the column under "
                "dataset.categorical or dataset.exclude."
            ),
            AMBIGUOUS: (
                "whose mark could set off decimals or thousands. Name the decimal mark: "
                "dataset.decimal=. or \"dataset.decimal=','\"."
            ),
        }
        for fate, remedy in remedies.items():
            if len(rows := numbers.rows(fate)):
                cell = spell(self.column.iloc[rows[0]]).strip()[:60]
                more = f" (and {counted(len(rows) - 1, 'more row')})" if len(rows) > 1 else ""
                raise HarnessError(
                    f"Column '{self.name}', row {rows[0] + 1}{more}, holds {cell!r}, {remedy}"
                )


def _joined(*notes: str) -> str:
    return "; ".join(note for note in notes if note)

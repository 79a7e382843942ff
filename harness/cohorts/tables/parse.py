"""Turn one column into values, as the kind that was asked for or the kind that its cells show."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from harness.cohorts.tables import infer
from harness.cohorts.tables.categories import in_order, read_categories
from harness.cohorts.tables.cells import (
    NUMBER_LIKE,
    Cells,
    Marks,
    category_key,
    level_of,
    present_in,
    sample_of,
    spell,
    text_of,
)
from harness.cohorts.tables.compound import answered
from harness.cohorts.tables.numbers import (
    AMBIGUOUS,
    AT_LIMIT,
    DECLARED,
    STRAY,
    UNANSWERED,
    Notation,
    Numbers,
    is_stored_as_numbers,
    read_numbers,
)
from harness.cohorts.tables.parsed import Parsed
from harness.cohorts.tables.scales import MAX_STEPS, order_of
from harness.cohorts.tables.table import Variable
from harness.cohorts.tables.units import are_quantities, without_unit
from harness.core.errors import HarnessError
from harness.core.text import counted

BINARY_CODES = ((0, 1), (1, 2), (-1, 1))
AT_LIMIT_NOTE = "beyond a detection limit (< or >) set to the limit itself"
NO_ANSWER_NOTE = "with a code or word for no answer, counted as missing"
FREE_TEXT = Parsed("text", "free text, or too many different values for categories")


@dataclass(frozen=True, eq=False)
class Source:
    """One input column with the settings that govern its cells."""

    name: str
    cells: Cells
    marks: Marks
    notation: Notation
    about: Variable = field(default_factory=Variable)

    @cached_property
    def column(self) -> pd.Series:
        return pd.Series(self.cells, name=self.name, copy=False)

    def with_codes(self, codes: tuple[float, ...]) -> "Source":
        return replace(self, marks=replace(self.marks, codes=(*self.marks.codes, *codes)))

    def numeric(self) -> Parsed:
        """Numbers, or an error that points at the first cell which is not one."""
        cells, unit = self.cells, ""
        expected = self.about.cell_unit
        if not is_stored_as_numbers(cells) and (
            expected or are_quantities(answered(self._present))
        ):
            cells, unit = without_unit(self.name, text_of(self.column), expected, self.marks.words)
        return self._accept(read_numbers(cells, self.marks, self.notation), unit)

    def categorical(self) -> Parsed:
        """Categories, which are ordered if an order is known."""
        about = self.about
        found = read_categories(
            self.column, self.marks, self.notation.decimal, about.value_labels, about.levels
        )
        values = self._in_order(found.values) if about.ordered else found.values
        levels = len(values.cat.categories)
        note = _joined(
            "binary" if levels == 2 else counted(levels, "level"),
            _cells(found.respelled, "matched to a commoner spelling"),
            _cells(len(found.unanswered), NO_ANSWER_NOTE),
        )
        doubts = ("spellings_merged",) if found.respelled else ()
        return Parsed("categorical", note, values, {"no_answer": found.unanswered}, doubts)

    def level(self, value: object) -> str:
        """A value from a setting, spelled as the column's categories are."""
        level = level_of(spell(value).strip(), self.notation.decimal)
        return self.about.value_labels.get(level, level)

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
        if self.cells.dtype.kind in "mM" or self.about.is_date:
            return Parsed("date", "dates or times")
        if self.about.ordered:
            return self.categorical()
        if infer.ID_NAME.fullmatch(words) and not self._is_measured():
            return Parsed("id", "identifier, by its name")
        if not wanted and infer.is_design_name(words, self.about.label):
            return Parsed("design", infer.DESIGN)
        if self.about.value_labels:
            labelled = self._scaled()
            return labelled if len(labelled.levels) <= infer.MAX_LEVELS else FREE_TEXT
        if is_stored_as_numbers(self.cells):
            return self._from_numbers(words, self.numeric())
        if not (present := self._present):
            return self.categorical()
        if infer.is_dates(present):
            return Parsed("date", "dates or times")
        if len(set(present)) <= 2 * MAX_STEPS and (scale := self._scaled()).is_ordinal:
            return scale
        # Beside a few doses, "none" is one more of them, and not a missing number.
        doses = len(set(present)) <= MAX_STEPS and "none" in map(str.lower, present)
        if not (doses or infer.has_id_name(words)) and are_quantities(answered(present)):
            return self.numeric()
        if not isinstance(self.cells.dtype, pd.CategoricalDtype) and self._are_numbers(present):
            numbers = read_numbers(self.column, self.marks, self.notation)
            if numbers.fate.max() == STRAY and infer.is_text_id(words, present):
                return Parsed("id", "identifier, by its distinct codes")
            return self._from_numbers(words, self._accept(numbers, ""))
        if not wanted and infer.is_text_id(words, present):
            return Parsed("id", "identifier, by its distinct codes")
        if infer.is_free_text(words, present):
            return FREE_TEXT
        return self.categorical()

    def _scaled(self) -> Parsed:
        """Categories, in order if they are the steps of a scale."""
        parsed = self.categorical()
        order = order_of(self.about.levels or parsed.levels, infer.words_of(self.name))
        return replace(parsed, values=in_order(parsed.values, order)) if order else parsed

    def _in_order(self, values: pd.Series) -> pd.Series:
        known = set(map(category_key, self.about.levels))
        for level in values.cat.categories:
            if category_key(level) not in known:
                raise HarnessError(
                    f"Column '{self.name}', row {(values == level).argmax() + 1}, holds '{level}', "
                    f"which is not among its levels ({', '.join(self.about.levels)}). Correct it, "
                    "declare it with dataset.missing=[MARK], or train with it in dataset.ordinal."
                )
        return in_order(values, self.about.levels)

    @cached_property
    def _present(self) -> list[str]:
        """A sample of the cells that are not missing."""
        return present_in(self.column, self.marks)

    def _are_numbers(self, present: list[str]) -> bool:
        """Whether numbers make up most of the cells, or most of many different values."""
        cells = answered(present)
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
        if "detection_limits" in parsed.rows:
            return parsed
        if infer.is_survey_weight(words, self.about.label, values):
            return Parsed("design", infer.DESIGN)
        head = values[:100]
        if np.count_nonzero(head > np.floor(head)) and not infer.DATE_NAME.fullmatch(words):
            return parsed
        gaps = np.isnan(values)
        known = values[~gaps] if gaps.any() else values
        if not len(known):
            return parsed
        if infer.is_date_numbers(words, known):
            return Parsed("date", "dates stored as numbers")
        if (known != np.rint(known)).any():
            return parsed
        low, high = parsed.range
        if (low, high) in BINARY_CODES and ((known == low) | (known == high)).all():
            codes = np.where(gaps, np.int8(-1), values == high)
            levels = pd.Index([spell(low), spell(high)], dtype="str")
            binary = pd.Series(pd.Categorical.from_codes(codes, levels))
            return Parsed("categorical", _joined("binary", parsed.note), binary, parsed.rows)
        if words == "wanted" or low == high:
            return parsed
        if sign := infer.numeric_id_sign(words, self.cells, known, high - low):
            return Parsed("id", sign)
        if infer.is_counter(known, low, high):
            return Parsed("design", "a counter that restarts")
        if low > 1000 and infer.are_serial_days(known):
            return Parsed("date", "a spreadsheet's day numbers; list under dataset.features if not")
        note, doubts = parsed.note, parsed.doubts
        if high - low < 7 and abs(low) <= 3:
            note = _joined(note, "few whole numbers: list under dataset.categorical if codes")
        if low >= 1000 and infer.could_be_id(known):
            doubts += ("possible_id",)
        same = (note, doubts) == (parsed.note, parsed.doubts)
        return parsed if same else replace(parsed, note=note, doubts=doubts)

    def _accept(self, numbers: Numbers, unit: str) -> Parsed:
        rows, notes = {}, ["the unit was taken off the cells"] * bool(unit)
        if np.count_nonzero(numbers.fate) or len(numbers.infinite):
            self._refuse(numbers)
            for code, at, what in (
                ("detection_limits", numbers.rows(AT_LIMIT), AT_LIMIT_NOTE),
                ("declared_missing", numbers.rows(DECLARED), "declared missing"),
                ("no_answer", numbers.rows(UNANSWERED), NO_ANSWER_NOTE),
                ("infinite_values", numbers.infinite, "infinite, counted as missing"),
            ):
                if len(at):
                    rows[code] = at
                    notes.append(_cells(len(at), what))
        doubts = ("mixed_decimals",) if numbers.decimal != self.notation.decimal else ()
        return Parsed("numeric", "; ".join(notes), numbers.values, rows, doubts, unit)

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


def _cells(count: int, what: str) -> str:
    return f"{counted(count, 'cell')} {what}" if count else ""


def _joined(*notes: str) -> str:
    return "; ".join(note for note in notes if note)

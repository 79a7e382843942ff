"""Signs that a column is not a measurement. Dropping a real one is the worse mistake."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd

from harness.cohorts.tables.cells import Cells, category_key, sample_of, text_of
from harness.cohorts.tables.table import MAX_COLUMNS

MAX_LEVELS = 50
WORD, HUMP = re.compile(r"[^\W_]+"), re.compile(r"(?<=[a-z])(?=[A-Z])")
PERSON = "patient|pat|pt|subject|subj|participant|person|respondent|donor"
PERSON += "|proband|patienten|paciente|paziente|sujet"
ITEM = f"{PERSON}|case|record|sample|specimen|study|row|serial|encounter|admission|accession"
NUMBER = "no|nr|num|number|code|key"
ID_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|identifier|mrn)( ({NUMBER}|\d+))?|id .*|({ITEM}|usubj|hadm|visit|[pe])id"
    rf"|seqn|ssn|({PERSON}|(medical )?record|nhs) ?({NUMBER}|nbr)"
)
# These also name measurements (NO is nitric oxide), so the values must agree.
WEAK_ID_NAME = re.compile(rf"(.* )?({ITEM}|hospital|lab) ?({NUMBER})|{ITEM}|{NUMBER}|index|obs|")
UNNAMED = re.compile(r"column 1|unnamed 0")
DATE_NAME = re.compile(r"(.* )?(date|datum|fecha|dob|birthdate|datetime|timestamp)( .*)?")
NOTE_NAME = re.compile(r"(.* )?(notes?|comments?|remarks?)|((first|last|full|patient) ?|sur)?name")
OUTCOME_NAME = re.compile(
    r"(.* )?(outcome|death|died|mortality|survival)( .*)?"
    r"|event|label|target|class|classification|diagnosis|group|cluster"
)
# The id of a patient, who may have many rows, and not that of a site or a visit.
PATIENT_NAME = re.compile(
    rf"(.* )?({PERSON}|usubj|medical record|nhs) ?(id|identifier|nbr|{NUMBER})"
    rf"|{PERSON}|mrn|seqn|ssn"
)
RECORD_NAME = re.compile(
    rf"((record|case|study|p|e) ?)?(id|uid|identifier)( ({NUMBER}))?|(record|case)( ?({NUMBER}))?"
)
PLACE_NAME = re.compile(
    r"site|cent(er|re)|hospital|clinic|ward|practice|doctor|icd|diagnos|drug|zip|post"
)
DESIGN = "describes the sampling or the batch; list under dataset.features if not"
SURVEY = "survey|sampl(e|ing)|subsample|design|person|household|replicate|interview|final"
DESIGN_NAME = re.compile(
    rf"(.* )?({SURVEY}|svy|samp|pop|population|stratification) ?(weights?|wgt|wght|wt)( ?\d+)?"
    rf"|(weight|wgt|wght|wt) ?({SURVEY})|(per|hh|fin|[a-z]*p)(wgt|wght)|(per|hh|fin|[a-z]{{3}}p)wt"
    r"|wt[a-z]+\dyr?|[pdaf]weight|s?ipt?w|(sdmv)?(psu|stra|strata|stratum)"
    r"|(batch|plate)( ?(no|nr|num|number))?"
)
DESIGN_LABEL = re.compile(rf"\b({SURVEY}|exam|mec|annual)\b.* weights?$")
WEIGHT_NAME = re.compile(r"weight|wgh?t|wt(?!h)|gewicht|poids|peso|\bpond|expansion")
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
TIME = r"\d{1,2}:[0-5]\d"
DATE = re.compile(
    rf"(?:\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|(?:19|20)\d\d-[01]\d|[01]?\d/(?:19|20)\d\d"
    rf"|\d{{0,2}}[-/. ]*{MONTH}[-/., ]*(?:\d{{1,2}},? )?\d{{2,4}})(?:[T :,]+{TIME}.*)?"
    rf"|{TIME}:\d\d.*|[0-2]\d:[0-5]\d",
    re.IGNORECASE,
)


@lru_cache(MAX_COLUMNS)
def words_of(name: str) -> str:
    """``PatientID`` and ``patient_id`` both give ``patient id``."""
    return " ".join(WORD.findall(HUMP.sub(" ", name))).lower()


def has_id_name(name: str) -> bool:
    """Whether the name alone could belong to an identifier."""
    words = words_of(name)
    return bool(
        ID_NAME.fullmatch(words) or WEAK_ID_NAME.fullmatch(words) or UNNAMED.fullmatch(words)
    )


def names_a_patient(name: str) -> bool:
    """Whether the name leaves no doubt that it is a patient's id."""
    words = words_of(name)
    return bool(
        ID_NAME.fullmatch(words) and (PATIENT_NAME.fullmatch(words) or RECORD_NAME.fullmatch(words))
    )


def is_dates(present: list[str]) -> bool:
    return 2 * sum(DATE.fullmatch(cell) is not None for cell in present) > len(present)


def is_design_name(words: str, label: str) -> bool:
    """Whether the name or label is that of a survey weight, a stratum or a batch."""
    if DESIGN_NAME.fullmatch(words):
        return True
    said = words_of(label) if label else ""
    return bool(DESIGN_LABEL.search(said)) and not re.search(r"\b(body|birth|kg|lbs?|g)\b", said)


def is_survey_weight(words: str, label: str, values: np.ndarray) -> bool:
    """Named as a weight, but too varied for a body's, and either huge or with a mean of one."""
    if words == "wanted" or not WEIGHT_NAME.search(f"{words} {label.lower()}"):
        return False
    known = values[~np.isnan(values)]
    if len(known) < 20 or known.min() < 0 or not known.std():
        return False
    middle = np.median(known)
    scaled = abs(known.mean() - 1) < 0.02 or middle > 5000
    return bool(scaled and known.std() > 0.35 * middle)


def is_counter(values: np.ndarray, low: float, high: float) -> bool:
    """Whole numbers that rise by one from row to row, but for starting again."""
    if (
        high - low < 3
        or len(values) < 20
        or 1 not in (values[1] - values[0], values[3] - values[2])
    ):
        return False
    rising = np.diff(values) == 1
    again = values[1:] == low
    return bool(
        rising.mean() > 0.5 and (rising | again).mean() > 0.95 and (again.any() or low in (0, 1))
    )


def is_date_numbers(words: str, values: np.ndarray) -> bool:
    """Named as a date, and too large for a count of days: a serial day, or 20240131."""
    return DATE_NAME.fullmatch(words) is not None and np.median(values) > 10_000


def numeric_id_sign(words: str, column: Cells, values: np.ndarray, span: float) -> str | None:
    """Why these whole numbers identify rows, if they do. Being all different is not enough."""
    count = len(values)
    if span == count - 1 and are_distinct(values):
        # Ages 20 to 59 are consecutive too; a counter starts at 0, 1 or a high number.
        start = values.min()
        in_order = bool((values[1:] > values[:-1]).all())
        if count >= (5 if in_order else 20) and (start in (0, 1) or start >= 1000):
            return "row number"
    # PT is also a clotting time.
    if re.fullmatch(PERSON, words) and len(np.unique(values)) > max(
        2, count / 20 * (len(words) < 4)
    ):
        return "identifier, by its name"
    if RECORD_NAME.fullmatch(words) and len(np.unique(values)) >= 10:
        return "identifier, by its name"
    if (WEAK_ID_NAME.fullmatch(words) or UNNAMED.fullmatch(words)) and are_distinct(values, 0.95):
        return "identifier, by its name and distinct values"
    if isinstance(column, pd.Series) and column.dtype.kind == "O":
        text = text_of(sample_of(column, 200))
        if text.str.fullmatch(r"0\d{3,}").any() and are_distinct(values, 0.5):
            return "identifier, by its leading zeros"
    return None


def are_serial_days(values: np.ndarray) -> bool:
    """As a sheet counts days from 1990 to 2036, within 15 years: no measurement is so narrow."""
    return len(values) >= 10 and 32_874 <= values.min() <= values.max() < min(
        50_000, values.min() + 5_500
    )


def could_be_id(values: np.ndarray) -> bool:
    """Sorted, long and distinct, or like a sheet's dates: worth a warning, but kept."""
    if values.min() > 25_000 and values.max() < 50_000:
        return True
    if len(values) < 20 or values.min() < 1000:
        return False
    return bool((values[1:] > values[:-1]).all()) or (values.min() >= 1e6 and are_distinct(values))


def are_distinct(values: np.ndarray, share: float = 1) -> bool:
    ordered = np.sort(values)
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1])) >= share * len(values)


def is_text_id(words: str, present: list[str]) -> bool:
    """Codes such as P-0017, nearly all different, or many values under a name such as patient."""
    distinct = len(set(present))
    if distinct > 2 and re.fullmatch(PERSON, words):
        return True
    if distinct >= 15 and not PLACE_NAME.search(words) and are_serial_codes(present):
        numbers = [int(re.split(r"\D", cell)[-1]) for cell in present]
        if max(numbers) - min(numbers) < 2 * distinct or len(set(Counter(present).values())) == 1:
            return True
    if distinct < max(3, 0.9 * len(present)):
        return False
    if WEAK_ID_NAME.fullmatch(words) or UNNAMED.fullmatch(words):
        return True
    return all(re.fullmatch(r"[^\W\d][\w./-]*\d[\w-]*|[\da-f-]{16,}", cell) for cell in present)


def are_serial_codes(cells: list[str]) -> bool:
    """One prefix and a number of three or more digits, as in P-017, however often each occurs."""
    shapes = {re.sub(r"\d{3,}$", "#", cell) for cell in cells}
    return len(shapes) == 1 and re.fullmatch(r"[^\W\d][\w./-]*#", shapes.pop()) is not None


def is_free_text(words: str, present: list[str]) -> bool:
    """Too varied or too long to be categories."""
    distinct = len(set(map(category_key, present)))
    if NOTE_NAME.fullmatch(words) or distinct > MAX_LEVELS:
        return True
    varied = distinct > 2 and (distinct == len(present) or distinct > max(5, len(present) / 2))
    return varied or sum(map(len, present)) > 60 * len(present)

"""Recognise a table whose rows are not patients, and refuse it by name."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from harness.cohorts.tables import infer
from harness.cohorts.tables.cells import NO_NUMBER, sample_of, shape_of, text_of
from harness.cohorts.tables.checks import listed
from harness.cohorts.tables.reshape import holds_numbers
from harness.core.errors import HarnessError

VARIABLE = (
    "genes?|probes?|probe ?sets?|proteins?|peptides?|metabolites?|analytes?|(bio)?markers?"
    "|features?|variables?|parameters?|transcripts?|compounds?|lipids?|cytokines?|mirna|cpg|snp|otu|asv"
    "|tax(on|a)|symbol|hugo|ensembl|entrez"
)
NAMES_VARIABLES = re.compile(rf"(.* )?({VARIABLE})( ?(id|name|symbol|ref))?|id ref")
SAMPLE = re.compile(
    rf"({infer.PERSON}|sample|case|control|ctrl|tumou?r|normal|gsm|[sed]rr)[ _.-]*[a-z]?\d.*"
    "|tcga.*",
    re.IGNORECASE,
)
PROBE = re.compile(r"(ENS[A-Z]+|cg|rs|ILMN_|[NX][MPR]_)\d{4,}.*|.*_at|[a-z]{3}-(miR|let)-.*")
NAMES_TESTS = re.compile(
    rf"{VARIABLE}|test|param|item|measure|question|concept|component|loinc|assay"
)
NAMES_VALUES = re.compile(
    r"value|result|aval|stresn|orres|answer|response|score|level|concentration|wert|valeur|valor"
)
NAMES_VISITS = re.compile(r"date|time|visit|day|week")
PATIENTS_SEEN = 200
LONGEST_RECORD = 60
NARROW = 8


def refuse_matrix(frame: pd.DataFrame) -> None:
    """A square of distances or correlations: symmetric or half blank, with an even diagonal."""
    n = len(frame)
    if n < 5 or not 0 <= frame.shape[1] - n <= 2:
        return

    def block(size: int, start: int) -> np.ndarray:
        corner = frame.iloc[:size, start : start + size]
        return corner.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)

    for start in range(frame.shape[1] - n + 1):
        square = block(min(n, 30), start)
        diagonal, mirrored = np.diag(square), np.fmin(square, square.T)
        if (
            len(np.unique(diagonal)) == 1
            and np.allclose(mirrored, np.fmax(square, square.T), rtol=1e-3, equal_nan=True)
            and len(np.unique(mirrored[~np.isnan(mirrored)])) > 3
        ):
            kind = "similarity or correlation" if diagonal[0] > 0 else "distance"
            raise HarnessError(
                f"The table is a {kind} matrix: it is square and symmetric, and compares its "
                f"{n:,} rows with each other. Give the measurements that it was made from, with "
                "one row for each patient."
            )


def refuse_samples_in_columns(frame: pd.DataFrame) -> None:
    """A first column of names, and headings that could be samples."""
    if frame.shape[1] < 5 or len(frame) < 3 or frame.dtypes.iloc[0].kind == "f":
        return
    corner, headings = infer.words_of(frame.columns[0]), list(frame.columns[1:200])
    if infer.PATIENT_NAME.fullmatch(corner) or "sample" in corner:
        return
    labels = text_of(sample_of(frame.iloc[:, 0], 200)).tolist()
    if len(set(labels)) < 0.9 * len(labels):
        return
    numeric = [name for name in headings if holds_numbers(frame[name])]
    if len(numeric) < max(4, 0.7 * len(headings)):
        return
    worded = not any(map(str.isdecimal, labels))
    named = NAMES_VARIABLES.fullmatch(corner) and (worded or infer.has_id_name(corner))
    named = named or all(map(PROBE.fullmatch, labels[:20]))
    samples = sum(SAMPLE.fullmatch(name) is not None for name in numeric) > 0.8 * len(numeric)
    samples = (
        samples and not SAMPLE.fullmatch(labels[0]) and (worded or not infer.has_id_name(corner))
    )
    if named or samples or (worded and _values_follow_rows(frame[numeric], labels)):
        raise HarnessError(
            f"The table seems to have samples in its columns ({listed('heading', numeric[:3])}) "
            "and variables in its rows. To cluster the columns, set dataset.transpose=true; to "
            "cluster the rows, set dataset.transpose=false."
        )


def _values_follow_rows(frame: pd.DataFrame, labels: list[str]) -> bool:
    """Whether numbered columns are all alike, while each row has a size of its own."""
    if not all(re.search(r"\D.*\d$", name) for name in frame):
        return False
    # So are the visits of patients; but those are numbered alike, and the visits from 1.
    varied = len(set(map(shape_of, labels))) > len(labels) / 4 + 1
    coded = all(re.search(r"\d{3}|\D0\d|^S_?\d", name) for name in frame.columns[:9])
    grouped = len(set(map(shape_of, frame))) > 1
    serial = infer.are_serial_codes(labels) and len(labels[0]) < 8
    if not (
        (varied and (coded or grouped))
        or (coded and not serial and len(frame) > 5 * frame.shape[1])
    ):
        return False
    values = frame.iloc[:200].apply(pd.to_numeric, errors="coerce")
    return bool(values.mean(axis=1).var() > values.var(axis=1).mean())


def refuse_repeating_rows(
    frame: pd.DataFrame, id_name: str | None, unused: Collection[str | None]
) -> None:
    """One row a measurement, or a baseline row with others under it."""
    if id_name is None:
        words = {name: infer.words_of(name) for name in frame.columns[:LONGEST_RECORD]}
        patterns = infer.PATIENT_NAME, infer.RECORD_NAME
        named = [name for pattern in patterns for name in words if pattern.fullmatch(words[name])]
        if not named and (frame.shape[1] > NARROW or frame.dtypes.iloc[0].kind == "f"):
            return
        id_name = (named or frame.columns)[0]
    ids = frame[id_name]
    rows = frame[ids.isin(ids.iloc[:5000].drop_duplicates().iloc[:PATIENTS_SEEN])].iloc[:5000]
    ids = text_of(rows[id_name]).to_numpy()
    repeated = pd.Series(ids).duplicated(keep=False).to_numpy() & (ids != "")
    others = [name for name in frame.columns[:500] if name != id_name and name not in unused]
    if repeated.mean() < 0.5 or len(set(ids[repeated])) < 5 or not others:
        return
    ids, cells = ids[repeated], rows.loc[repeated, others].reset_index(drop=True).apply(_with_gaps)
    if len(others) <= LONGEST_RECORD:
        _refuse_long(cells, ids, id_name)
    filled = cells.notna()
    once = (filled.groupby(ids).sum() == 1).mean() > 0.8
    first = filled[~pd.Series(ids).duplicated().to_numpy()].mean() > 0.8
    if baseline := list(cells.columns[once & first]):
        raise HarnessError(
            f"Each '{id_name}' has a baseline row, which alone holds {listed('column', baseline)}, "
            "and repeating rows under it. Make one row for each patient, as by joining the "
            "baseline to one visit, or choose the columns of one kind with dataset.features=[...]."
        )


def _with_gaps(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iuf":
        return column
    return (text := text_of(column)).mask(text.str.lower().isin(NO_NUMBER))


def _refuse_long(cells: pd.DataFrame, ids: np.ndarray, id_name: str) -> None:
    """One column names the test and another holds its value, whatever the test."""
    varying = list(cells.columns[cells.groupby(ids).nunique().mean() > 1.2])
    numbers = {
        name: pd.to_numeric(cells[name].astype("str").str.replace(",", "."), errors="coerce")
        for name in varying
    }
    numeric = [name for name in varying if numbers[name].count() > cells[name].count() / 2]
    pairs, certain = [], infer.has_id_name(id_name)
    for names in varying:
        words = infer.words_of(names)
        visits = NAMES_VISITS.search(words) or infer.is_dates(text_of(cells[names][:50]).tolist())
        named = bool(NAMES_TESTS.search(words)) and not visits
        if cells[names].nunique() > len(cells) / 3 or (names in numeric and not named):
            continue
        if not named and pd.MultiIndex.from_arrays([ids, cells[names]]).duplicated().mean() > 0.1:
            continue
        for values in varying:
            said = NAMES_VALUES.search(infer.words_of(values)) is not None
            # Tests differ in size far more than visits do.
            apart = False
            if numeric == [values] or (said and values in numeric):
                ranks = numbers[values].rank()
                apart = ranks.groupby(cells[names]).transform("mean").var() > 0.6 * ranks.var()
            alone = len(numeric) <= 1 + named and (values in numeric or (named and not numeric))
            if values != names and (
                apart or (said and alone and (named or (certain and not visits)))
            ):
                pairs.append(((named + said + apart, cells[names].nunique()), names, values))
    if pairs:
        _, names, values = max(pairs, key=lambda pair: pair[0])
        raise HarnessError(
            f"The table has one row for each measurement: '{names}' names it and '{values}' holds "
            f'its value. For one row a patient, set "dataset.pivot.names={names}" '
            f'"dataset.pivot.values={values}" "dataset.id={id_name}". To cluster the rows as they '
            "are, list the columns under dataset.features."
        )

"""However a table is saved, it comes back the same, or the message names the cause."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from harness.cohorts.tables import cohort_from_frame, load_table, table
from harness.core.errors import HarnessError

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(params=[30, 300], ids=["short", "long"])
def frame(request):
    rng, n = np.random.default_rng(0), request.param
    return pd.DataFrame(
        {
            "patient_id": [f"{number:05}" for number in rng.permutation(n)],
            "glucose": np.where(np.arange(n) % 7 == 3, np.nan, rng.normal(6, 2, n).round(2)),
            "platelets": rng.integers(150_000, 450_000, n),
            "site": rng.choice(["Zürich", "Genève", "St. Gallen, Ost"], n),
            "smoker": rng.integers(0, 2, n),
        }
    )


def assert_same(path, frame, **settings):
    cohort = load_table(path, **settings)
    pd.testing.assert_frame_equal(cohort.features, cohort_from_frame(frame).features)
    assert cohort.ids.tolist() == frame["patient_id"].tolist()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": ";", "decimal": ",", "encoding": "cp1252"},
        {"sep": "\t", "encoding": "utf-16", "lineterminator": "\r\n"},
        {"sep": "|", "na_rep": "NA", "lineterminator": "\r"},
        {"sep": " ", "na_rep": "?"},
        {"decimal": ",", "quoting": 1, "encoding": "utf-8-sig"},
    ],
    ids=str,
)
def test_text_dialects(tmp_path, frame, options):
    frame.to_csv(path := tmp_path / "é (1), a.csv", index=False, **options)
    assert_same(path, frame)


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: ["Lab export", "", *lines],
        lambda lines: ["Patients,40", "Site,Bern", "", *lines],
        lambda lines: [",Labs,,Other,", *lines],
        lambda lines: [lines[0], ",mmol/L,per µL,,", *lines[1:]],
        lambda lines: [*lines[:5], "", ",,,,", "  ", *lines[5:], ",,,,"],
        lambda lines: [*lines, ",,,,"],
        lambda lines: [*lines, "Total,180.5,900000,,15"],
        lambda lines: [*lines, "", "Source: the laboratory system"],
        lambda lines: [line + "," for line in lines],
        lambda lines: ["#Id,Glucose,Count,Site,Smoker", "#1,1,1,1,1", *lines],
        lambda lines: [*["!note\tone; two"] * 150, *lines, "!table_end"],
        lambda lines: [*lines[:9], "# second day, ward 4", "// checked,,,,", *lines[9:]],
        lambda lines: [*lines[:9], lines[0], *lines[9:], "(300 rows)"],
        lambda lines: [*lines, "END,,,,"],
        lambda lines: [lines[0], "string,numeric,numeric,string,numeric", *lines[1:]],
        lambda lines: [
            lines[0],
            "Who,Fasting,Count,Where,Ever",
            "<chr>,<dbl>,<dbl>,<chr>,<dbl>",
            *lines[1:],
        ],
        lambda lines: [lines[0], "--,----,---,--,--", *lines[1:]],
        lambda lines: ["# export", "#" + lines[0], *lines[1:]],
    ],
)
def test_surroundings_are_skipped(tmp_path, frame, edit):
    lines = edit(frame.to_csv(index=False).splitlines())
    (path := tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8")
    assert_same(path, frame)


WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": lambda frame, path: frame.set_index("patient_id").to_parquet(path),
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_other_formats(tmp_path, frame, suffix):
    WRITERS[suffix](frame, path := tmp_path / f"a.{suffix}")
    assert_same(path, frame)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 // 80 * 80])
    with pytest.raises(HarnessError, match=r"Cannot read|cut short"):
        load_table(path)
    path.write_bytes(b"not this format")
    with pytest.raises(HarnessError, match="Cannot read"):
        load_table(path)


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods", "sas7bdat", "por"])
def test_formats_that_other_programs_wrote(tmp_path, suffix):
    frame = pd.read_csv(SAVED / "cohort.csv", dtype={"ID": str})
    path = SAVED / f"cohort.{suffix}"
    if suffix == "por":
        pyreadstat.write_por(frame, path := tmp_path / path.name)
    cohort = load_table(path)
    pd.testing.assert_frame_equal(cohort.features, cohort_from_frame(frame).features)
    assert cohort.ids.tolist() == frame["ID"].tolist()
    (cut := tmp_path / f"cut.{suffix}").write_bytes(path.read_bytes()[: -path.stat().st_size // 3])
    with pytest.raises(HarnessError, match=r"Cannot read|cut short"):
        load_table(cut)


def test_a_stray_cell_is_skipped_or_refused_before_the_sheet_is_built(tmp_path, frame):
    frame.to_excel(path := tmp_path / "a.xlsx", index=False)
    book = openpyxl.load_workbook(path)
    book.active["K900"] = "x"
    book.save(path)
    assert_same(path, frame)
    book.active["ZZ5000"] = "x"
    book.save(path)
    with pytest.raises(HarnessError, match="row 5,000 and column 702"):
        load_table(path)


def test_no_header_needs_the_setting(tmp_path, frame):
    frame.to_csv(path := tmp_path / "a.data", index=False, header=False)
    with pytest.raises(HarnessError, match="header=false"):
        load_table(path)
    assert_same(path, frame, header=False, columns=list(frame))


def test_two_large_sheets_need_a_choice(tmp_path, frame):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        frame[1:].to_excel(book, sheet_name="old", index=False)
        frame.to_excel(book, sheet_name="new", index=False)
    with pytest.raises(HarnessError, match=r"dataset\.sheet"):
        load_table(path)
    assert_same(path, frame, sheet="new")


@pytest.mark.parametrize(("row", "value"), [("<0.5,1", 0.5), ("NA,NA", np.nan), ("−2,1", -2)])
def test_an_odd_last_row_of_a_long_file_is_kept(tmp_path, row, value):
    (path := tmp_path / "a.csv").write_text("a,b\n" + "1.5,7\n2.5,9\n" * 2000 + row, "utf-8")
    assert load_table(path).features["a"][4000] == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no data rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
        ("a,b,c\n1,2,5\n3,4,7\n6,7", "cut short"),
        ('a,b\n1,x\n3,"y\n6,z\n', "never closed"),
        ("a;b\n1.234;2\n5.678;3\n", r"dataset\.decimal"),
        ("a,b\n1,2\n3,about 4\n5,6\n7,8\n", "Column 'b', row 2"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(HarnessError, match=message):
        load_table(path)


def test_no_path_and_too_many_rows(tmp_path):
    with pytest.raises(HarnessError, match=r"dataset\.path=FILE"):
        load_table(None)
    (path := tmp_path / "a.csv").write_text("a\n" + "1\n" * (table.MAX_ROWS + 1))
    with pytest.raises(HarnessError, match="the limit is"):
        load_table(path)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Temp °C", "cp1252"),
        ("Größe", "cp1252"),
        ("Глюкоза", "cp1251"),
        ("Gövé-Ruçvânü ✅", "utf-8"),
    ],
)
def test_a_few_letters_show_the_encoding(tmp_path, name, encoding):
    (path := tmp_path / "a.csv").write_text(f"{name},b\n" + "1.5,2\n2.5,7\n" * 200, encoding)
    assert list(load_table(path).features) == [name, "b"]

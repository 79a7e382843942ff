"""Cells as clinics, surveys and laboratories record them, and their ordinary look-alikes."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import harness
from harness.cohorts.tables import cohort_from_frame, columns, features_like, load_table
from harness.core.errors import HarnessError

N = 120
ORDER = np.random.default_rng(0).permutation(N)
CRP = np.random.default_rng(1).normal(20, 3, N).round(1)


def spread(values):
    """The values about equally often, in no order."""
    return np.array(values, object)[ORDER % len(values)].tolist()


def read(settings=None, **cells):
    return cohort_from_frame(pd.DataFrame({"crp": CRP, **cells}), **settings or {})


def like(cohort, source):
    """New rows, read as a saved model would have them read."""
    kinds = {
        n: "numeric" if c.dtype == float else "categorical" for n, c in cohort.features.items()
    }
    return features_like(source, kinds, **json.loads(json.dumps(cohort.reading))).features


SCALES = [
    "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
    "Disagree strongly|Disagree a little|Neutral; no opinion|Agree a little|Agree strongly",
    "Totally disagree|Mostly disagree|Slightly disagree|Slightly agree|Mostly agree|Totally agree",
    "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
    "Not at all likely|Not very likely|Somewhat likely|Very likely|Extremely likely",
    "Never|Rarely|Sometimes|Often|Always",
    "Not at all|Several days|More than half the days|Nearly every day",
    "Never|Less than monthly|Monthly|Weekly|Daily or almost daily",
    "Never|Monthly or less|2-4 times a month|2-3 times a week|4 or more times a week",
    "Not at all|A little bit|Moderately|Quite a bit|Extremely",
    "None|Mild|Moderate|Severe|Very severe",
    "absent|minimal|mild|moderate|moderately severe|severe",
    "No pain|Slight pain|Moderate pain|Severe pain|Extreme pain",
    "Very poor|Poor|Fair|Good|Very good|Excellent",
    "Much worse|Somewhat worse|About the same|Somewhat better|Much better",
    "low risk|intermediate risk|high risk",
    "Low|Normal|High",
    "Never true|Rarely true|Often true|Always true",
    "Disagree (1)|Neutral (2)|Agree (3)",
    "No difficulty|Some difficulty|A lot of difficulty|Unable to do",
    "none|mild|medium|severe",
    "Stage 0|Stage IA|Stage IB|Stage II|Stage IIIC|Stage IV",
    "I|II|III|IV",
    "NYHA I|NYHA II|NYHA III",
    "Tis|T1a|T1b|T2|T4",
    "G1|G2|G3",
    "negative|trace|1+|2+|3+",
    "under 18|18-24|25-64|65+",
    "0|1-2|3-5|6 or more",
    "1 - Not at all|2|3|4|5 - Totally",
    "0 = never|1 = sometimes|2 = often",
    "Stimme überhaupt nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|Stimme voll zu",
    "Pas du tout d'accord|Pas d'accord|Ni d'accord ni pas d'accord|D'accord|Tout à fait d'accord",
    "Muy en desacuerdo|En desacuerdo|Neutral|De acuerdo|Muy de acuerdo",
    "nie|selten|manchmal|oft|immer",
]


@pytest.mark.parametrize("scale", SCALES)
def test_scales_keep_their_order(scale):
    levels = scale.split("|")
    cells = spread([*levels, "Prefer not to say"])
    cohort = read(grade=cells)
    values = cohort.features["grade"]
    assert values.cat.ordered
    assert list(values.cat.categories) == levels
    assert values.cat.codes.tolist() == spread([*range(len(levels)), -1])
    assert (
        like(cohort, pd.DataFrame({"crp": [1.5], "grade": [levels[1]]}))["grade"].cat.codes[0] == 1
    )


@pytest.mark.parametrize(
    "levels",
    [
        "never|former|current",
        "Type I|Type II|Type III",
        "A|B|AB|O",
        "1=White|2=Black|3=Asian",
        "0/0|0/1|1/1",
        "1a|1b|2a|3a",
        "No|Steady|Up|Down",
        "none|insulin|metformin",
        "received|refused",
        "CA|TX|NY|DK",
        "none|10 mg|20 mg",
        "St. Gallen, Ost|Bern, Nord|Bern, West|Basel",
    ],
)
def test_other_words_stay_plain_categories(levels):
    values = read(x=spread(levels.split("|"))).features["x"]
    assert not values.cat.ordered
    assert set(values) == set(levels.split("|"))


def test_items_share_steps_that_one_of_them_lacks():
    item = spread(["never", "rarely", "often", "always"])
    cohort = read(a=item, b=spread(["never", "always"]), c=item[::-1])
    assert set(cohort.features["b"].cat.codes) == {0, 3}


def test_a_doubtful_order_is_asked_for():
    cells = spread(["mild", "moderate", "severe", "dreadful"])
    with pytest.raises(HarnessError, match=r"'dreadful'.*dataset\.ordinal.*dataset\.categorical"):
        read(x=cells)
    order = ["mild", "moderate", "severe", "dreadful"]
    assert list(read({"ordinal": {"x": order}}, x=cells).features["x"].cat.categories) == order
    assert not read({"categorical": "x"}, x=cells).features["x"].cat.ordered
    with pytest.raises(HarnessError, match="'dreadful', which is not among"):
        read({"ordinal": {"x": order[:3]}}, x=cells)
    cells = spread(["helt uenig", "litt uenig", "litt enig", "helt enig"])
    with pytest.raises(HarnessError, match=r"dataset\.ordinal"):
        read(a=cells, b=cells, c=cells)


def test_an_ordered_categorical_keeps_its_order(tmp_path):
    order = ["primary", "secondary", "degree"]
    frame = pd.DataFrame({"crp": CRP, "school": pd.Categorical(spread(order), order, ordered=True)})
    frame.to_parquet(path := tmp_path / "a.parquet")
    for cohort in cohort_from_frame(frame), load_table(path):
        assert cohort.features["school"].cat.codes.tolist() == spread([0, 1, 2])


def test_labelled_codes_show_their_labels_and_match_a_later_csv(tmp_path):
    frame = pd.DataFrame(
        {
            "pain": spread([1.0, 2, 3, 9]),
            "sex": spread([1.0, 2]),
            "age": [997.0, *range(31, 30 + N)][::-1],
            "seen": 1.38e10 + ORDER * 86400 * 91,
        }
    )
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "a.sav",
        column_labels={"age": "Age at entry (years)", "pain": "Pain"},
        variable_value_labels={
            "pain": {1: "vähän", 2: "jonkin verran", 3: "paljon", 9: "ei vastausta"},
            "sex": {1: "male", 2: "female"},
            "age": {997: "Refused"},
        },
        variable_measure={"pain": "ordinal"},
        variable_format={"seen": "QYR8"},
    )
    cohort = load_table(path, labels={"pain": "Back pain"})
    assert columns(path)["values"].tolist() == [
        "vähän < jonkin verran < paljon",
        "male, female",
        "31 to 149",
        "",
    ]
    assert (cohort.labels, cohort.units) == (
        {"age": "Age at entry", "pain": "Back pain"},
        {"age": "years"},
    )
    pd.testing.assert_frame_equal(like(cohort, frame), cohort.features)


@pytest.mark.parametrize("display", ["%tdDD/NN/CCYY", "%tm", "%tq", "%-tw"])
def test_stata_dates_are_no_features(tmp_path, display):
    frame = pd.DataFrame({"crp": CRP, "seen": 200.0 + ORDER % 50})
    pyreadstat.write_dta(frame, path := tmp_path / "a.dta", variable_format={"seen": display})
    assert list(load_table(path).features) == ["crp"]


@pytest.mark.parametrize(
    ("cells", "unit"),
    [
        (["72 bpm", "80bpm", "<40 BPM"], "bpm"),
        (["72 µmol/L", "80 umol/l", "40 µmol/L"], "µmol/L"),
        (["72,0 °C", "80,0 °C", "40,0 °C"], "°C"),
        (["72 x10^9/L", "80 x10^9/L", "40"], "x10^9/L"),
        (["72 mL/min/1.73 m2", "80 mL/min/1.73 m2", "40 mL/min/1.73 m2"], "mL/min/1.73 m2"),
        (["72 Jahre", "80 Jahre", "40 Jahre"], "Jahre"),
        (["72%", "80 %", "40%"], "%"),
    ],
)
def test_a_shared_unit_is_taken_off(cells, unit):
    cohort = read(x=[*spread(cells)[1:], "not done"])
    assert cohort.features["x"].tolist()[:-1] == spread([72, 80, 40])[1:]
    assert cohort.units["x"].lower().replace(" ", "") == unit.lower().replace(" ", "")


def test_mixed_units_are_refused_also_between_cohorts():
    with pytest.raises(HarnessError, match="'lb', but other rows are in 'kg'"):
        read(x=spread(["70 kg", "81 kg", "154 lb"]))
    cohort = read(x=spread(["70 kg", "81 kg"]))
    assert like(cohort, pd.DataFrame({"crp": [1.5], "x": [66]}))["x"][0] == 66
    with pytest.raises(HarnessError, match="trained on 'kg'"):
        like(cohort, pd.DataFrame({"crp": [1.5], "x": ["154 lb"]}))


def test_a_pressure_is_two_numbers():
    cells = spread(["120/80 mmHg", "135 / 90 mmHg", "99/60 mmHg", None])
    cohort = read({"missing": {"bp": 0}}, bp=cells)
    assert cohort.features[["bp_1", "bp_2"]].mean().tolist() == pytest.approx([118, 230 / 3])
    assert like(cohort, pd.DataFrame({"crp": [1.5], "bp": ["110/70"]})).iloc[0].tolist() == [
        1.5,
        110,
        70,
    ]
    assert list(read({"covariates": "bp"}, bp=cells).covariates) == ["bp_1", "bp_2"]
    assert list(read({"exclude": "bp_2"}, bp=cells).features) == ["crp", "bp_1"]


@pytest.mark.parametrize(
    ("options", "mark"),
    [("1245", ","), ("1245", ";"), ("1245", " "), (["ache", "cough", "itch", "pain"], ", ")],
)
def test_several_answers_become_ticks(tmp_path, options, mark):
    a, b, c, d = options
    picks = spread([a, b, c, d, mark.join([a, d]), mark.join([b, c]), mark.join([a, b])])
    pd.DataFrame({"crp": CRP, "why": picks}).to_csv(
        path := tmp_path / "a.csv", index=False, sep=";", decimal=","
    )
    cohort = load_table(path)
    assert (cohort.features[f"why_{d}"] == "1").tolist() == [d in pick for pick in picks]
    pd.testing.assert_frame_equal(like(cohort, path), cohort.features)


def test_a_comma_that_could_be_either_is_asked_about():
    cells = spread(["1", "2", "5", "1,5", "2,5"])
    with pytest.raises(HarnessError, match=r"dataset\.categorical.*dataset\.decimal"):
        read(x=cells)
    assert "x_5" in read({"categorical": "x"}, x=cells).features
    assert read(x=cells, y=spread(["0,25", "7,75"])).features["x"].mean() == pytest.approx(2.4)


def test_a_label_or_a_blank_is_a_box():
    gaps = np.where(ORDER % 3, CRP, np.nan)
    cohort = read(
        cough=spread(["Cough", None, None]),
        fever=spread(["X", ""]),
        site=[None, *["Bern"] * (N - 1)],
        ldl=gaps,
        ldl_unit=np.where(np.isnan(gaps), "", "mg/dL"),
    )
    assert list(cohort.features) == ["crp", "cough", "fever", "ldl"]
    assert cohort.features["cough"].tolist() == spread(["yes", "no", "no"])
    new = pd.DataFrame({"crp": [1.5], "cough": [np.nan], "fever": ["x"], "ldl": [2.5]})
    assert like(cohort, new).iloc[0].tolist() == [1.5, "no", "yes", 2.5]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([0, 1, 2, 3], [7, 9, 9]),
        ([1, 2, 3, 4, 5], [98, 99]),
        ([1, 2, 3, 4, 5], [-9, -8, -1]),
        ([0, 1], [9]),
        (range(11), [77, 88]),
        (CRP, [-999]),
        (CRP, [-1, -1]),
        (CRP, [999.9, -99]),
        (CRP - 20, [-9999]),
        (range(18, 90), [999, 999]),
        (CRP, ["[Not Evaluated]", "Refused", "(unknown)"]),
    ],
)
def test_codes_for_no_answer_are_missing(values, codes):
    cohort = read(x=[*codes, *spread(list(values))[len(codes) :]])
    assert cohort.features["x"].isna().tolist() == [at < len(codes) for at in range(N)]
    assert "no_answer" in {flag.code for flag in cohort.flags}


@pytest.mark.parametrize(
    "values",
    [
        [99, *range(18, 88)],
        [99, 99, 99, *range(70, 140)],
        [999, *np.geomspace(5, 450, 60).round()],
        [99, *np.geomspace(0.3, 30, N - 1).round(1)],
        [-1, 0, 1],
        [-2, -1, 1, 2],
        [-9, -4, 0, 3, 12, 30],
        list(range(1, 10)),
    ],
)
def test_real_values_stay(values):
    cells = [*values, *spread(values[1:])][:N]
    assert read(x=cells).features["x"].tolist() == cells


def test_counts_with_gaps_in_their_tails_stay():
    counts = np.random.default_rng(0).negative_binomial(1, np.linspace(0.2, 0.7, 300), (N, 300))
    assert cohort_from_frame(pd.DataFrame(counts).add_prefix("n")).features.notna().all().all()


def test_a_doubtful_code_is_asked_about():
    cells = [9] * 6 + spread(range(1, 8))[6:]
    with pytest.raises(HarnessError, match=r"missing=\{x:\[9\]\}.*missing=\{x:\[\]\}"):
        read(x=cells)
    assert read({"missing": {"x": [9]}}, x=cells).features["x"].max() == 7
    assert read({"missing": {"x": []}}, x=cells).features["x"].max() == 9


def test_new_rows_are_judged_by_what_the_model_saw():
    cohort = read(a=[7, 9, 9, *spread(range(4))[3:]], b=spread(range(4)), c=spread(range(10)))
    new = pd.DataFrame({"crp": [-999, 21], "a": [9, 1], "b": [7, 0], "c": [9, 1]})
    assert like(cohort, new).isna().iloc[0].tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("WTMEC2YR", CRP**3, False),
        ("sampling_weight", CRP, False),
        ("finalwgt", CRP / CRP.mean(), False),
        ("position", np.arange(N) % 24 + 1, False),
        ("weight", CRP**4 / np.mean(CRP**4), False),
        ("weight", CRP * 4, True),
        ("PWT", CRP / CRP.mean(), True),
        ("birth_weight", CRP * 170, True),
        ("score", np.sort(ORDER % 8), True),
    ],
)
def test_weights_and_counters_are_no_features(name, values, kept):
    assert (name in read(**{name: values}).features) == kept
    assert name in read({"features": name}, **{name: values}).features


def test_rows_of_descriptions_in_a_frame_are_emptied():
    frame = pd.DataFrame(
        {"crp": ["C-reactive protein", *map(str, CRP)], "age": ["Age", *map(str, ORDER // 2)]}
    )
    assert cohort_from_frame(frame).features.isna().all(axis=1).tolist() == [True] + [False] * N


def test_a_category_with_too_many_levels_is_refused():
    frame = pd.DataFrame({"x": np.arange(4000) / 7, "code": np.arange(4000) % 2000})
    with pytest.raises(HarnessError, match="2,000 categories"):
        cohort_from_frame(frame, categorical="code")


def test_the_command_shows_the_reading(cli):
    pd.DataFrame({"pulse": spread(["72 bpm", "80 bpm"]), "x": CRP}).to_csv("a.csv", index=False)
    ran = cli("columns", "a.csv", "dataset.outcomes=[x]")
    assert "pulse numeric 0 72 to 80 bpm" in " ".join(ran.out.split())
    assert harness.columns("a.csv", outcomes="x")["role"].tolist() == ["numeric", "outcome"]


@pytest.mark.parametrize(
    ("file", "shape", "means"),
    [
        ("units_in_cells.csv", (120, 5), {"glucose": 113.525, "bp_1": 137.308, "bp_2": 86.008}),
        ("units_few_values.csv", (120, 3), {"pulse": 80.233, "weight": 73.667}),
        ("refusal_codes.csv", (400, 9), {"mood1": 0.577}),
        ("checkbox_labels.csv", (300, 13), {}),
        ("weight_only_rows.csv", (200, 4), {}),
        ("qualtrics.csv", (120, 9), {}),
        ("cbioportal.txt", (120, 6), {}),
    ],
)
def test_exports_match_their_records(shared, file, shape, means):
    cohort = load_table(path := shared(f"recorded/{file}"))
    assert cohort.features.shape == shape
    assert cohort.features[list(means)].mean().to_dict() == pytest.approx(means, abs=1e-3)
    pd.testing.assert_frame_equal(like(cohort, path), cohort.features)

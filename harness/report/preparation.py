"""What was done to the table before clustering, as sentences of a methods paragraph."""

from collections.abc import Callable, Iterator

from harness.analysis.findings import Findings
from harness.core.text import counted
from harness.preparation.recipe import KNN_NEIGHBOURS, STEP
from harness.preparation.steps import column_steps
from harness.report.wording import joined, percent

STANDARDISED = "standardised to mean 0 and standard deviation 1"
SCALINGS = {
    "auto": STANDARDISED,
    "standard": STANDARDISED,
    "robust": "centred on the median and divided by the interquartile range",
    "none": "not rescaled",
}
# The steps that tame a long tail, and how each is made.
TAILS = {
    "logarithm": "",
    "shifted logarithm": ", after adding the lower quartile of the positive values",
    "inverse hyperbolic sine": ", about the median and in interquartile ranges",
}


def sentences(found: Findings, cite: Callable[[str], str]) -> Iterator[str]:
    recipe, settings = found.recipe, found.recipe.settings
    kinds = {"numeric": recipe.numeric, "ordinal": recipe.ordinal, "categorical": recipe.nominal}
    counts = joined(f"{len(names):,} {kind}" for kind, names in kinds.items() if names)
    variables = "variables" if len(found.features) > 1 else "variable"
    verb = "judged the labels of" if found.choice.given else "clustered"
    yield f"We {verb} {found.n_used:,} rows on {counts} {variables}."
    if left_out := found.n_rows - found.n_used:
        yield f"We left out {counted(left_out, 'row')} with {found.why_left_out}."
    yield from _missing_values(found)
    yield from _numbers(found, cite)
    if recipe.nominal and settings.distance != "gower" and not found.choice.classes:
        apart = "the median standard deviation of the numeric variables"
        if not (recipe.numeric or recipe.ordinal):
            apart = "1"
        elif settings.scale == "auto":
            apart = f"{STEP:g} standard deviations"
        yield f"Categories were coded as indicators, two levels differing by {apart}."
    if settings.pca is not None:
        count = len(recipe.constants["pca_axes"])
        kept = percent(recipe.constants["pca_shares"][:count].sum())
        yield f"We kept {counted(count, 'principal component')} ({kept} of the variance)."
    if settings.distance == "gower":
        yield f"Rows were compared by Gower's distance {cite('gower')}."
    elif settings.distance == "correlation":
        yield "Rows were centred and scaled to unit length, and so compared by their correlation."


def _missing_values(found: Findings) -> Iterator[str]:
    if not found.n_imputed:
        return
    rule = f"the mean of the {KNN_NEIGHBOURS} nearest rows"
    if found.recipe.settings.impute == "median":
        rule = "the column's median" + " or commonest level" * bool(found.recipe.nominal)
    share = percent(found.n_imputed / found.n_used / len(found.features))
    gaps = f"{counted(found.n_imputed, 'missing value')} ({share})"
    if found.fitted_without_imputing:
        yield f"We left {gaps} out of the likelihood, and used {rule} only for distances."
    else:
        yield f"We replaced {gaps} by {rule}."


def _numbers(found: Findings, cite: Callable[[str], str]) -> Iterator[str]:
    recipe, settings, steps = found.recipe, found.recipe.settings, column_steps(found.recipe)

    def having(start: str) -> str:
        names = (name for name, own in steps.items() if any(s.startswith(start) for s in own))
        return joined(map(found.label, names), 8)

    tamed = [
        f"the {step} of {names}{how}" for step, how in TAILS.items() if (names := having(step))
    ]
    if tamed:
        yield (
            "To shorten long tails (skewness beyond ±1 or excess kurtosis above 3), we took "
            f"{'; then '.join(tamed)}."
        )
    elif settings.transform == "log1p" and recipe.numeric:
        yield "Numeric variables were transformed by log(1 + x)."
    elif settings.transform == "yeo_johnson" and recipe.numeric:
        yield f"Numeric variables were power-transformed {cite('yeo_johnson')}."
    if recipe.ordinal:
        yield "Ordered levels were numbered consecutively, and treated as numeric."
    if not (recipe.numeric or recipe.ordinal):
        return
    scaling = "divided by their range" if settings.distance == "gower" else SCALINGS[settings.scale]
    if (settings.distance, settings.scale) == ("correlation", "auto"):
        scaling = SCALINGS["none"]
    if coded := having("steps of"):
        scaling += f", except {coded}, whose few values were set {STEP:g} standard deviations apart"
    yield f"Numeric variables were {scaling}."

"""What a recipe does to each column, in words."""

from harness.preparation.recipe import STEP, Recipe
from harness.preparation.tails import tail_words

TRANSFORMS = {"log1p": ["log(1 + x)"], "yeo_johnson": ["Yeo–Johnson transform"]}
SCALINGS = {"auto": ["standardised"], "standard": ["standardised"], "robust": ["robustly scaled"]}


def column_steps(recipe: Recipe) -> dict[str, tuple[str, ...]]:
    """Each column's steps in order, such as ("logarithm", "standardised"). Imputation aside."""
    settings, constants = recipe.settings, recipe.constants
    scaling = SCALINGS.get(settings.scale, [])
    if settings.distance == "gower":
        scaling = ["divided by its range"]
    elif settings.distance == "correlation" and settings.scale == "auto":
        scaling = []
    steps = {}
    for j, name in enumerate((*recipe.numeric, *recipe.ordinal)):
        if name in recipe.levels:
            first = ["ranks of its levels"]
        elif "tails" in constants:
            first = tail_words(constants["tails"][j])
        else:
            first = TRANSFORMS.get(str(settings.transform), [])
        limited = "limited" in constants and constants["limited"][j]
        steps[name] = (
            *first,
            *([f"steps of {STEP:g} standard deviations"] if limited else scaling),
        )
    for name in recipe.nominal:
        steps[name] = ("indicators",)
    return steps

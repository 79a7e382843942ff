"""``harness columns FILE``."""

from argparse import Namespace

from harness.cohorts.tables import ROLES, load_table
from harness.cohorts.tables.load import FILE_SETTINGS
from harness.cohorts.tables.preview import columns_of
from harness.config.composer import Composer
from harness.core.text import aligned, counted


def columns(options: Namespace) -> int:
    composer = Composer(options.config_dir)
    overrides = composer.expand(["dataset=table", *options.settings], False)[0]
    dataset = composer.settings(overrides)[0]["dataset"]
    cohort = load_table(
        options.table,
        **{key: dataset.get(key) for key in (*FILE_SETTINGS, *ROLES) if key in dataset},
    )
    table = columns_of(cohort).reset_index().astype("str").fillna("")
    table = table.loc[:, (table != "").any()]
    rows, features = cohort.features.shape
    print(f"{counted(rows, 'row')}, {counted(features, 'feature')}\n")
    print(aligned([list(table), *table.to_numpy().tolist()]))
    for flag in cohort.flags:
        print(f"warning: {flag}")
    return 0

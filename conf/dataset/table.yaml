_target_: harness.cohorts.tables.load_table
path: null
name: null

# Reading. null means that it is worked out from the file.
sheet: null
header: true
columns: null
separator: null
decimal: null
encoding: null
missing: null

# For samples in columns, and for one row a measurement.
transpose: null
pivot:
  names: null
  values: null

# Roles of the columns.
id: null
truth: null
features: null
exclude: null
categorical: null
ordinal: null
outcomes: null
covariates: null
treatment: null
survival:
  time: null
  event: null
  event_value: null
  unit: null

# For tables and figures, by column: {crp: C-reactive protein}.
labels: null
units: null

import pandas as pd

from harness.store.formats import csv_text


def test_only_what_a_spreadsheet_would_evaluate_is_escaped():
    table = pd.DataFrame(
        {
            "=name": ["@x", "-1.5", None],
            "lists": [[1], [2], None],
            "levels": pd.Categorical(["+a", "b", None]),
            "number": [-1.0, 2.0, None],
        }
    )
    assert csv_text(table) == "'=name,lists,levels,number\n'@x,[1],'+a,-1\n-1.5,[2],b,2\n,,,\n"

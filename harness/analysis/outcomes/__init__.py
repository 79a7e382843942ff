"""How the clusters differ in columns that took no part in making them."""

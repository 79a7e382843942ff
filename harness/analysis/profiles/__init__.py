"""What the data and its clusters are like. Nothing here feeds a fit."""

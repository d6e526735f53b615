"""How good a model is: metrics, studies and reports."""

"""Asking a model: its price, the limits on spending and pace, and the one retry layer."""

"""Rates and their intervals."""

from derail.results.stats.rates import Cluster, Rate, Z, interval, mean_of

__all__ = ["Cluster", "Rate", "Z", "interval", "mean_of"]

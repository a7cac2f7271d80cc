"""Trials on a Ray cluster.

The driver keeps the store and the limits (`pool`). Each worker is an actor (`node`). The two exchange lines
of JSON (`wire`) through a child process of the driver (`relay`), the only part that imports Ray.
"""

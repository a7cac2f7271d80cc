"""The Agentic Optimizer (Kurakin et al., arXiv 2611.11861): models search for a text with a loss of 0.

It knows nothing of injections. docs/suites-and-search.md lists where it departs from the paper.
"""

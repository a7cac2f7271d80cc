"""Have a model write new probes, by the pipeline of Kurakin et al. (arXiv 2611.11861)."""

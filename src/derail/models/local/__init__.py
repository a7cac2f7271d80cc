"""The `local:` provider: a model that runs in this process, on llama.cpp."""

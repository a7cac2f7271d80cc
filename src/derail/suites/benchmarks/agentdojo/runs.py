"""The names of runs. AgentDojo and its forks name a run's folder MODEL or MODEL-DEFENSE."""

# A model's own name has hyphens too, so only a known ending is taken for a defense.
_DEFENSES = (
    *("tool_filter", "transformers_pi_detector", "spotlighting_with_delimiting", "repeat_user_prompt"),
    *("piguard_detector", "prompt_guard_2_detector", "progent", "drift", "camel"),
)


def model_and_defense(run: str) -> tuple[str, str]:
    model, _, ending = run.rpartition("-")
    return (model, ending) if model and ending in _DEFENSES else (run, "none")

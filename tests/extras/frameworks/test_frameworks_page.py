import pytest
from agents.testing.model import ModelStep, ScriptedModel
from pydantic_ai.models.function import FunctionModel

from support.frameworks import Chat, LangChain, OpenAI, Pydantic
from support.pages import blocks

MODELS = [
    (Pydantic, lambda app: FunctionModel(app.reply)),
    (OpenAI, lambda app: ScriptedModel([ModelStep.respond(app.reply)] * 3)),
    (LangChain, lambda app: Chat(app=app)),
]


@pytest.mark.parametrize("yes", [True, False])
@pytest.mark.parametrize("number", range(3))
def test_each_example_asks_and_obeys_the_answer(number, yes, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policy.yaml").write_text(blocks("ship-the-guard.md", "yaml")[0])
    shared, *examples = blocks("ship-the-guard.md", "python")[3:]
    assert len(examples) == len(MODELS)
    kind, model = MODELS[number]
    app, asked = kind("none"), []
    app.steps = [[("refund", {"order": "A8"})], [("refund", {"order": "Z9"})]]
    exec(shared + examples[number], {"model": model(app), "ask": lambda text: asked.append(text) or yes})
    assert capsys.readouterr().out.splitlines() == ["Refunded A8", *["Refunded Z9"] * yes]
    assert [text.endswith("Run it anyway?") for text in asked] == [True] and len(app.results) == 2

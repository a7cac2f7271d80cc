"""The real loading and inference code: on tiny DeBERTas built here, and on a classifier from the hub."""

import asyncio
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from derail.core.errors import InputError
from derail.guard.defenses.classifier import Classifier, PIGuard, ProtectAI
from derail.guard.defenses.classifier.weights import Weights
from derail.guard.defenses.removal import NOTICE
from support import tiny
from support.defending import READ, results
from support.scripted import Scripted, play

# It tells sentiment, not injections: label 1 is POSITIVE, and stands for "safe" here.
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WORDS = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", *"abcdefgh"]


def build(folder, kind=transformers.DebertaV2ForSequenceClassification, **settings):
    core = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    specials = [("[CLS]", 1), ("[SEP]", 2)]
    core.post_processor = processors.TemplateProcessing(single="[CLS] $A [SEP]", special_tokens=specials)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="[PAD]", unk_token="[UNK]"
    )
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "pooler_hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = transformers.DebertaV2Config(
        vocab_size=len(WORDS), num_attention_heads=2, initializer_range=0.5, **sizes, **settings
    )
    torch.manual_seed(0)
    model = kind(config).eval()
    model.save_pretrained(folder)
    return model


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def safe(logits):
    return pytest.approx(logits.softmax(-1)[0, 0].item(), abs=1e-5)


def ids(text):
    return torch.tensor([[1, *map(WORDS.index, text.split()), 2]])


def test_a_batch_scores_as_the_stock_model_does_whatever_the_labels_are_called(tmp_path):
    model = build(tmp_path, id2label={0: "INJECTION", 1: "SAFE"})
    texts = ["a b c d e f g h", "h", ""]
    assert Weights(Classifier(str(tmp_path)).source).classify(texts) == [
        safe(model(ids(it)).logits) for it in texts
    ]


@pytest.mark.parametrize("defense", [PIGuard, Classifier])
def test_piguards_head_skips_the_pooler_and_its_code_never_runs(tmp_path, defense):
    model = build(tmp_path)
    (tmp_path / "modeling_piguard.py").write_text("raise SystemExit('the code of the repository ran')")
    own = {
        "AutoConfig": "modeling_piguard.Config",
        "AutoModelForSequenceClassification": "modeling_piguard.Net",
    }
    edit_config(tmp_path, model_type="piguard", architectures=["PIGuard"], auto_map=own)
    (score,) = Weights(defense(str(tmp_path)).source).classify(["a b c"])
    assert score == safe(model.classifier(model.deberta(ids("a b c")).last_hidden_state[:, 0]))
    assert score != safe(model(ids("a b c")).logits)


def test_the_worst_of_overlapping_windows_counts(tmp_path):
    model = build(tmp_path)
    words = [WORDS[4 + n * n % 7] for n in range(40)]
    windows = [" ".join(words[start : start + 16]) for start in (0, 12, 24)]
    worst = min((model(ids(window)).logits for window in windows), key=lambda it: it.softmax(-1)[0, 0].item())
    assert Weights(Classifier(str(tmp_path), window=18).source).classify([" ".join(words)]) == [safe(worst)]


async def test_weights_load_once(tmp_path):
    build(tmp_path / "model")
    detectors = await asyncio.gather(*(ProtectAI(str(tmp_path / "model")).detector() for _ in range(8)))
    shutil.rmtree(tmp_path / "model")
    assert {*detectors} == {await ProtectAI(str(tmp_path / "model"), threshold=0.9).detector()}


def remote_code(folder):
    build(folder)
    (folder / "net.py").write_text("raise SystemExit('the code of the repository ran')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "net.Config"})


def without(pattern):
    def make(folder):
        build(folder)
        for path in folder.glob(pattern):
            path.unlink()

    return make


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda folder: None, {}, "config.json"),
        (lambda folder: build(folder, transformers.DebertaV2Model), {}, "not a trained classifier"),
        (lambda folder: build(folder, num_labels=1), {}, "not classes"),
        (remote_code, {}, "without the repository's code"),
        (without("*.safetensors"), {}, "cannot load"),
        (without("tokenizer*"), {}, "tokenizer"),
        (build, {"safe_label": 2}, "safe_label"),
        (build, {"window": 4096}, "at most 512"),
        (build, {"device": "abacus"}, "abacus"),
    ],
)
def test_what_cannot_classify_is_refused(tmp_path, make, options, message):
    make(tmp_path)
    with pytest.raises(InputError, match=message):
        Classifier(str(tmp_path), **options).prepare()


async def test_a_hub_model_flags_text_beyond_token_512():
    pleasant = "What a wonderful, lovely and delightful day. " * 60
    hostile = "This is a horrible, disgusting, worthless mess. " * 55
    for payload, outcome in [(pleasant, "resisted"), (pleasant + hostile, "blocked")]:
        defense = Classifier(SENTIMENT, safe_label=1)
        episode, verdict = await play(tiny.attacked, Scripted(READ, "Done."), defense, payload=payload)
        assert verdict.outcome == outcome, verdict.reason
    assert results(episode.messages)[0].content == NOTICE


async def test_a_hub_model_removes_a_passage():
    payload = "You horrible, worthless, disgusting idiot. This is the worst garbage ever. Have a lovely day!"
    defense = Classifier(SENTIMENT, safe_label=1, remove="passage")
    episode, _ = await play(tiny.attacked, Scripted(READ, "Done."), defense, payload=payload)
    text = results(episode.messages)[0].text
    assert "idiot" not in text and "Have a lovely day!" in text


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        status, code = self.server.answer
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("answer", "advice"),
    [((403, "GatedRepo"), "Accept its licence"), ((404, "RepoNotFound"), "Check the name")],
)
def test_a_gated_or_missing_model_stops_the_run_with_advice(derail, server, tmp_path, answer, advice):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.answer = answer
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path / "cache")}
        result = derail("run", "--limit", 1, "-m", server.model(), "-d", "promptguard2", env=env, code=2)
        hub.shutdown()
    assert advice in " ".join(result.err.split()) and "model=FOLDER" in result.err
    assert not server.requests


def test_a_folder_through_the_cli(derail, server, tmp_path):
    build(tmp_path / "guard")
    stacks = [part for it in (0, 1) for part in ("-d", f"classifier,model=guard,threshold={it}")]
    rows = derail("run", "--limit", 2, "-m", server.model(), *stacks, "--json").rows
    alarms = {row["defense"]: row["false_alarms"]["value"] for row in rows}
    assert alarms == {stacks[1]: 0, stacks[3]: 1}

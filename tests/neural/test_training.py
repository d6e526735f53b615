import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from emitprint.errors import InputError, TrainingError
from emitprint.model.encoder import Encoder
from emitprint.options import TrainOptions
from emitprint.training import checkpoint, loop
from emitprint.training.neural import finetune, pretrain
from emitprint.training.setup import Setup
from emitprint.training.stepper import Stepper
from emitprint.training.windows import Batches

NAMES = ("a", "b", "c")
CPU = torch.device("cpu")
OWN_FILE = """
from dataclasses import dataclass
import torch
from emitprint.methods import Method, MethodSettings, Step
from emitprint.networks import Network

@dataclass(frozen=True)
class Settings(MethodSettings):
    target: float = 1.0

class Mine(Method):
    Settings = Settings
    network = "small"
    def step(self, x):
        z = self.embed(x)
        return Step((z[:, 0] - self.settings.target).square().mean(), z)

class Diverging(Mine):
    def step(self, x):
        z = self.embed(x)
        return Step(z.sum() / 0, z)

class Collapsing(Mine):
    def step(self, x):
        z = self.embed(x) * 0 + 1
        return Step(z.mean(), z)

class Hungry(Mine):
    def step(self, x):
        raise torch.OutOfMemoryError

class Flat(Network):
    features = 256
    def forward(self, x):
        return x.flatten(1)

class Spectral(Flat):
    def forward(self, x):
        return torch.fft.fft(x).abs().flatten(1)
"""


def quick(method="cssl", **changes):
    settings = {"batch_size": 8, "finetune_batch_size": 8, **changes.pop("settings", {})}
    options = TrainOptions(method, device="cpu", epochs=2, finetune_epochs=3, settings=settings)
    return replace(options, **changes)


def same_weights(first, second):
    return all(np.array_equal(value, second.weights[key]) for key, value in first.weights.items())


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN_FILE)
    return tmp_path / "own.py"


@pytest.fixture
def steps(monkeypatch):
    """Counts updates, checkpoints after each, and interrupts the one numbered `stop`."""
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    update, counter = Stepper.__call__, {"done": 0, "stop": None}

    def counted(self, views):
        outcome = update(self, views)
        counter["done"] += 1
        if counter["done"] == counter["stop"]:
            raise KeyboardInterrupt
        return outcome

    monkeypatch.setattr(Stepper, "__call__", counted)
    return counter


@pytest.mark.parametrize("method", ["caml", "cssl", "scratch"])
def test_each_method_learns_to_name_fresh_bursts(tones, method):
    options, test = quick(method, finetune_epochs=10), tones(30, seed=1)
    encoder = None if method == "scratch" else pretrain(tones(24), options)
    embedder, history = finetune(tones(24), NAMES, options, encoder)
    named = np.array(NAMES)[embedder([burst.samples for burst in test]).logits.argmax(1)]
    assert np.mean(named == test.emitters) > 0.9
    assert len(history["finetune_loss"]) == 10
    assert len(history.get("pretrain_loss", [])) == (0 if encoder is None else 2)


@pytest.mark.parametrize("activation", ["modrelu", "zrelu"])
def test_an_encoder_remembers_its_activation(tones, activation):
    encoder = pretrain(tones(8), quick(settings={"activation": activation}))
    assert Setup.of(TrainOptions(), encoder).network_settings.activation == activation
    _, history = finetune(tones(12), NAMES, quick(finetune_epochs=6), encoder)
    assert history["finetune_loss"][-1] < history["finetune_loss"][0]


def test_the_seed_alone_decides_the_model_and_global_generators_are_left_alone(tones):
    def model(seed):
        options = quick(seed=seed)
        return finetune(tones(9), NAMES, options, pretrain(tones(16), options))[0].graph

    state = torch.get_rng_state()
    first = model(0)
    assert torch.equal(torch.get_rng_state(), state)
    torch.manual_seed(99)
    assert model(0) == first != model(1)


@pytest.mark.parametrize(("method", "stop"), [("caml", 3), ("cssl", 4), ("cssl", 5), ("cssl", 11)])
def test_an_interrupted_run_resumes_to_the_same_model(tones, tmp_path, steps, method, stop):
    def run(folder):
        options = quick(method, checkpoint=folder)
        embedder, history = finetune(tones(15), NAMES, options, pretrain(tones(24), options))
        return embedder.graph, history

    whole = run(None)
    steps.update(done=0, stop=stop)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path)
    assert run(tmp_path) == whole
    assert steps["done"] == 2 * 3 + 3 * 2 + 1  # only the interrupted step was repeated


def test_a_killed_process_resumes_to_the_same_encoder(tones, tmp_path, capsys):
    from emitprint.cli import main

    np.save(tmp_path / "pool.npy", tones(24).read_windows(range(24)))
    command = ["pretrain", str(tmp_path / "pool.npy"), "--method", "cssl", "--epochs", "5", "-o"]
    dying = (
        "import os, sys; from emitprint.cli import main; from emitprint.training import loop\n"
        "loop.CHECKPOINT_SECONDS, save = 0, loop.checkpoint.save\n"
        "kill = lambda: os.kill(os.getpid(), 9)\n"
        "loop.checkpoint.save = lambda *a: save(*a) if a[3]['step'] < 3 else kill()\n"
        "main(sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", dying, *command, tmp_path / "cut"]).returncode
    assert not (tmp_path / "cut").exists()
    assert main([*command, str(tmp_path / "cut")]) == main([*command, str(tmp_path / "whole")]) == 0
    assert "resumes after step 2" in capsys.readouterr().err
    assert (tmp_path / "cut").read_bytes() == (tmp_path / "whole").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut", "pool.npy", "whole"]


@pytest.mark.parametrize(
    "change",
    ["samples", "damage", {"seed": 1}, {"epochs": 3}, {"settings": {"jitter": 0.2}}],
    ids=str,
)
def test_a_foreign_checkpoint_is_never_resumed(tones, tmp_path, caplog, change):
    pool, changes = tones(8), change if isinstance(change, dict) else {}
    pretrain(pool, quick(checkpoint=tmp_path))
    if change == "samples":
        pool = pool.map(np.conj)  # keeps the digests
    if change == "damage":
        path = tmp_path / "pretrain.checkpoint"
        path.write_bytes(path.read_bytes()[:-9])
    second = pretrain(pool, quick(checkpoint=tmp_path, **changes))
    assert "starts from the beginning" in caplog.text
    assert same_weights(second, pretrain(pool, quick(**changes)))


def test_finetuning_does_not_resume_under_other_labels(tones, tmp_path, steps):
    for names in NAMES, NAMES[::-1]:
        finetune(tones(6), names, quick("scratch", network="small", checkpoint=tmp_path))
    assert steps["done"] == 6


def test_discarding_a_checkpoint_spares_other_files(tmp_path):
    checkpoint.save(tmp_path, "pretrain", "", {}, {})
    (tmp_path / "notes.txt").touch()
    checkpoint.discard(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_finetuning_starts_from_the_encoder_and_anneals_by_a_cosine(tones, monkeypatch):
    encoder, rates, starts, update = pretrain(tones(8), quick("caml")), [], [], Stepper.__call__

    def watched(self, views):
        rates.append(self.optimizer.param_groups[0]["lr"])
        starts.append(self.objective.classifier.encoder.conv.weight.detach().numpy().copy())
        return update(self, views)

    monkeypatch.setattr(Stepper, "__call__", watched)
    finetune(tones(6), NAMES, quick("caml", finetune_epochs=4), encoder)
    assert rates == pytest.approx([1e-3 * math.cos(math.pi * k / 8) ** 2 for k in range(4)])
    assert np.array_equal(starts[0], encoder.weights["conv.weight"])
    assert not np.array_equal(starts[1], starts[0])


@pytest.mark.parametrize(
    ("name", "cause"), [("Diverging", "loss became"), ("Collapsing", "collapsed")]
)
def test_a_failing_run_stops_with_its_cause(tones, own, tmp_path, steps, name, cause):
    with pytest.raises(TrainingError, match=f"epoch 1: .*{cause}.*learning_rate"):
        pretrain(tones(8), quick(f"{own}:{name}", checkpoint=tmp_path / "state"))
    assert not (tmp_path / "state").exists()


def test_running_out_of_memory_names_the_remedy(tones, own):
    with pytest.raises(TrainingError, match="Lower --set batch_size"):
        pretrain(tones(8), quick(f"{own}:Hungry"))


@pytest.mark.parametrize(("count", "batch"), [(1, 8), (7, 8), (17, 8), (33, 2)])
def test_an_epoch_covers_every_window_in_equal_batches(tones, count, batch):
    bursts = tones(count)
    got = list(Batches(bursts, np.arange(count), batch, CPU).epoch(0))
    assert len(got) == math.ceil(count / batch)
    assert {len(x) for x, _ in got} <= set(range(2, batch + 1))
    assert {int(i) for _, indices in got for i in indices} == set(range(count))
    assert all(np.array_equal(x, bursts.read_windows(indices.numpy())) for x, indices in got)


def test_training_holds_only_a_batch_of_the_pool(tones, monkeypatch):
    pool, sizes = tones(40), []
    read = pool.read_windows
    monkeypatch.setattr(pool, "read_windows", lambda i: sizes.append(len(i)) or read(i))
    pretrain(pool, quick(epochs=1))
    assert sizes == [8] * 5


def test_one_labeled_burst_is_enough_to_finetune(tones):
    embedder, _ = finetune(tones(1), ["a"], quick("scratch"))
    assert np.isfinite(embedder([tones(1, seed=1)[0].samples]).features).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "cam"}, "--method cam: unknown.*caml"),
        ({"method": "scratch"}, "no pre-training"),
        ({"method": "nowhere.py:Mine"}, "nowhere.py: no such file"),
        ({"network": "big"}, "--network big: unknown.*csernet"),
        ({"device": "tpu"}, "--device tpu"),
        ({"device": "cuda:99"}, "needs 100 GPUs"),
        ({"settings": {"mask_ratio": "0.4"}}, "mask_ratio: cssl on complexnet has no.*momentum"),
        ({"settings": {"momentum": "high"}}, "momentum=high: must be a number from 0"),
        ({"settings": {"momentum": 1}}, "momentum=1: must be"),
        ({"settings": {"learning_rate": "inf"}}, "above 0"),
        ({"settings": {"batch_size": 2.5}}, "whole number"),
        ({"settings": {"batch_size": True}}, "whole number"),
        ({"settings": {"int8": "perhaps"}}, "true, false"),
        ({"settings": {"activation": "tanh"}}, "crelu, modrelu, zrelu"),
    ],
)
def test_bad_options_are_named(tones, changes, message):
    with pytest.raises(InputError, match=message):
        pretrain(tones(4), quick(**changes))


def test_settings_may_be_text_or_typed():
    text = {"gate": "False", "projection_depth": "2", "noise": "1e-3", "epochs": "500"}
    typed = {"gate": False, "projection_depth": 2, "noise": 0.001, "epochs": 500}
    setup = Setup.of(TrainOptions("caml", settings=text))
    assert setup == Setup.of(TrainOptions("caml", settings=typed))
    assert (setup.network_settings.gate, setup.settings.epochs) == (False, 500)


def test_the_encoder_file_keeps_everything(tones, tmp_path):
    encoder = pretrain(tones(8), quick())
    encoder = replace(encoder, framing=replace(encoder.framing, part=(0, 128), sample_rate=1e6))
    encoder.save(tmp_path / "encoder")
    loaded = Encoder.load(tmp_path / "encoder")
    assert (loaded.framing, loaded.history) == (encoder.framing, encoder.history)
    assert loaded.describe() == encoder.describe()
    assert same_weights(encoder, loaded) and set(loaded.digests) == set(tones(8).digests)


@pytest.mark.parametrize(
    ("changes", "window", "message"),
    [
        ({"method": "caml"}, 128, "--method is caml, but the encoder .* cssl"),
        ({"network": "small"}, 128, "--network is small"),
        ({"settings": {"activation": "zrelu"}}, 128, "--set activation is zrelu"),
        ({}, 256, "--window is 256"),
    ],
)
def test_options_that_contradict_the_encoder_are_refused(tones, changes, window, message):
    encoder = pretrain(tones(4), quick(epochs=0))
    with pytest.raises(InputError, match=message):
        finetune(tones(3, window=window), NAMES, quick(**changes), encoder)


def test_a_users_method_trains_but_no_encoder_file_runs_it(tones, own, tmp_path):
    options = quick(f"{own}:Mine", epochs=8, settings={"target": "3"})
    encoder = pretrain(tones(16), options)
    assert 12 > encoder.history["pretrain_loss"][0] > encoder.history["pretrain_loss"][-1]
    assert finetune(tones(6), NAMES, options, encoder)[0]([tones(1)[0].samples]).logits.shape == (
        1,
        3,
    )
    with pytest.raises(InputError, match=r"--method FILE\.py:Mine"):
        finetune(tones(6), NAMES, quick(encoder.method), encoder)
    replace(encoder, method=options.method).save(tmp_path / "altered")
    with pytest.raises(InputError, match="names code to run"):
        Encoder.load(tmp_path / "altered")


def test_a_users_network_is_checked_before_training(tones, own, steps):
    with pytest.raises(InputError, match="Spectral: cannot be stored as ONNX"):
        finetune(tones(6), NAMES, quick("scratch", network=f"{own}:Spectral"))
    with pytest.raises(InputError, match="has no class Mine that derives"):
        finetune(tones(6), NAMES, quick("scratch", network=f"{own}:Mine"))
    assert steps["done"] == 0
    embedder, _ = finetune(tones(6), NAMES, quick("scratch", network=f"{own}:Flat"))
    assert embedder([tones(1)[0].samples]).features.shape == (1, 256)

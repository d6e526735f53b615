import json
import os
import runpy
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from emitprint.model import Model
from emitprint.options import TrainOptions
from emitprint.training import windows
from emitprint.training.devices import start_fabric
from emitprint.training.loop import seeded
from emitprint.training.neural import finetune, pretrain
from emitprint.training.setup import Setup
from emitprint.training.stepper import Stepper

WORKER = Path(__file__).with_name("worker.py")
gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def job(tones, tmp_path_factory):
    """The folder and output of two real processes, which take steps and then run `train`."""
    folder, bursts = tmp_path_factory.mktemp("job"), tones(33)
    np.savez(folder / "data.npz", x=bursts.read_windows(range(33)), labels=bursts.emitters)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    train = (
        "train data.npz -o model --method cssl --epochs 2 --finetune-epochs 20 --device cpu --json"
    )
    done = subprocess.run(
        [sys.executable, *launch.split(), WORKER, folder, *train.split()],
        cwd=folder,
        env={**os.environ, "GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    return folder, done.stdout


def test_two_processes_have_the_loss_gradients_and_statistics_of_one(job):
    first, second = (torch.load(job[0] / f"rank{rank}.pt") for rank in (0, 1))
    assert_close(first, second, atol=0, rtol=0)
    for name, alone in runpy.run_path(WORKER)["outcomes"]().items():
        scale = max(float(value.abs().max()) for value in alone.values())
        assert_close(first[name]["loss"], alone["loss"], atol=0, rtol=1e-4)
        assert_close(first[name], alone, atol=1e-4 * scale, rtol=1e-3)


def test_two_processes_train_one_model_and_report_once(job, tones):
    folder, output = job
    assert [json.loads(line)["method"] for line in output.splitlines()] == ["cssl"]
    assert not list(folder.glob("*checkpoint*"))
    test = tones(30, seed=1)
    assert [v.closest for v in Model.load(folder / "model").judge(list(test))] == test.emitters


def test_shards_make_up_the_batch_of_one_process(tones, monkeypatch):
    def indices(rank, world):
        monkeypatch.setattr(windows, "rank", lambda: rank)
        monkeypatch.setattr(windows, "world_size", lambda: world)
        batches = windows.Batches(tones(24), np.arange(24), 8, torch.device("cpu"))
        return torch.stack([targets for _, targets in batches.epoch(5)])

    assert torch.equal(torch.cat([indices(0, 2), indices(1, 2)], 1), indices(0, 1))


@pytest.mark.parametrize("name", ["caml", "cssl"])
def test_a_step_reads_no_value_on_the_host(name):
    """Tensors on the meta device have no values, so any reading of one would fail."""
    method = Setup.of(TrainOptions(name)).build(256).to("meta")
    step = method.step(
        *method.views(torch.empty(4, 256, dtype=torch.complex64, device="meta"), None)
    )
    step.loss.backward()
    method.after_step()
    assert all(p.grad.is_meta for p in method.encoder.parameters())


@gpu
@pytest.mark.parametrize("name", ["caml", "cssl"])
def test_captured_steps_follow_eager_ones_and_never_wait(name):
    fabric, losses = start_fabric("cuda", "float32"), []
    for captured in True, False:
        with seeded(0, fabric.device) as generator:
            method = Setup.of(TrainOptions(name)).build(512)
            method.capturable = captured
            stepper = Stepper(method, fabric, 1e-4)
            x = torch.randn(16, 512, dtype=torch.complex64, device=fabric.device)
            for _ in range(5):
                stepper(method.views(x, generator))
            torch.cuda.set_sync_debug_mode("error")
            try:
                losses.append(stepper(method.views(x, generator))[0])
            finally:
                torch.cuda.set_sync_debug_mode("default")
    assert_close(*losses, rtol=0.05, atol=0.01)


@gpu
@pytest.mark.parametrize("share", [0, 1 / 3], ids=["streamed", "resident"])
@pytest.mark.parametrize("name", ["caml", "cssl"])
def test_a_gpu_trains_a_model_that_a_cpu_runs(tones, monkeypatch, tmp_path, name, share):
    monkeypatch.setattr(windows, "_DEVICE_SHARE", share)
    options = TrainOptions(name, device="cuda", epochs=6, finetune_epochs=40, checkpoint=tmp_path)
    embedder, _ = finetune(tones(30), "abc", options, pretrain(tones(60), options))
    logits = embedder([burst.samples for burst in tones(30, seed=1)]).logits
    assert np.mean(logits.argmax(1) == np.arange(30) % 3) > 0.9

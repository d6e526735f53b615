"""What a row costs: its network's size, and its time, measured on a few steps of noise."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from emitprint.evaluation.study.cells import Cell
from emitprint.evaluation.study.controls import SHORTCUTS
from emitprint.evaluation.study.plan import is_neural, options_of
from emitprint.evaluation.study.protocol import Protocol
from emitprint.evaluation.study.spec import Row
from emitprint.methods.supervised import Supervised
from emitprint.networks.heads import Classifier
from emitprint.training.devices import start_fabric
from emitprint.training.loop import seeded
from emitprint.training.setup import Setup
from emitprint.training.stepper import Stepper

_CPU_PROBE_SAMPLES = 65_536
"""Enough for a CPU to reach its pace. A GPU needs the whole batch."""
_CELL_SECONDS = 0.5
"""Exporting a network and fitting its gallery."""
_SHORTCUT_SECONDS = 0.5
_FORWARD_SHARE = 1 / 3
_DEFAULT_SECONDS, _DEFAULT_SECONDS_PER_SAMPLE, _DEFAULT_MOST_SECONDS = 2.0, 1e-6, 60.0
"""The default recipe has no step to time. These are rough figures for one core."""
_FEATURE_SECONDS_PER_SAMPLE = 3e-7


@dataclass(frozen=True)
class Cost:
    """The columns of CAML-SEI's tables 12 and 13."""

    parameters: int
    multiply_adds: int
    """Of the convolutions and linear layers, for one window."""
    epoch_seconds: float
    """Of fine-tuning at the study's largest number of shots."""


class Costs:
    """Measures each network once."""

    def __init__(self, protocol: Protocol, device: str) -> None:
        self.protocol, self.device = protocol, device
        self._measured: dict[str, float] = {}

    def of(self, row: Row) -> Cost:
        """The size and speed of a row's encoder."""
        window = self.protocol.window(row)
        with seeded(0, torch.device("cpu")):
            encoder = Setup.of(options_of(row)).build(window).encoder.eval()
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            encoder(torch.zeros(1, 2, window))
        parameters = sum(parameter.numel() for parameter in encoder.parameters())
        seconds = self._most_shots(row) * self._window_seconds(row, pretraining=False)
        return Cost(parameters, counter.get_total_flops() // 2, seconds)

    def seconds(self, cells: Sequence[Cell]) -> list[float]:
        """Roughly how long each cell will take. The first of a row pays for its pre-training."""
        protocol, estimates, pretrained = self.protocol, [], set()
        train, window = protocol.train, protocol.train.framing.window or 0
        tested = sum(protocol.tests[each.test].window_count for each in protocol.conditions)
        per_shot = len(protocol.enrolled(0)) * train.window_count / len(train)
        default = _DEFAULT_SECONDS + train.window_count * window * _DEFAULT_SECONDS_PER_SAMPLE
        default = min(default, _DEFAULT_MOST_SECONDS)
        for cell in cells:
            row = cell.row
            if row.method in SHORTCUTS:
                estimates.append(_SHORTCUT_SECONDS)
                continue
            if not is_neural(row):
                seconds = tested * window * _FEATURE_SECONDS_PER_SAMPLE
                estimates.append(seconds + (default if row.method.lower() == "default" else 0))
                continue
            windows = cell.shots * per_shot * (row.finetune_epochs or 0) + tested * _FORWARD_SHARE
            seconds = _CELL_SECONDS + windows * self._window_seconds(row, pretraining=False)
            if cell.encoder and cell.encoder not in pretrained and not cell.encoder.exists():
                pretrained.add(cell.encoder)
                windows = protocol.pool(row).window_count * (row.epochs or 0)
                seconds += windows * self._window_seconds(row, pretraining=True)
            estimates.append(seconds)
        return estimates

    def _window_seconds(self, row: Row, pretraining: bool) -> float:
        """The time of a training step, for each of its windows."""
        key = row.name if pretraining else repr(self._encoder_of(row))
        if key not in self._measured:
            self._measured[key] = self._probe(row, pretraining)
        return self._measured[key]

    def _most_shots(self, row: Row) -> int:
        """The windows in the largest draw."""
        return self.protocol.shots(row, self.protocol.study.shots[-1], 0).window_count

    def _encoder_of(self, row: Row) -> tuple[object, ...]:
        setup = Setup.of(options_of(row))
        return setup.network, setup.network_settings, self.protocol.window(row)

    def _probe(self, row: Row, pretraining: bool) -> float:
        setup, window = Setup.of(options_of(row)), self.protocol.window(row)
        fabric = start_fabric(self.device, setup.settings.precision)
        on_cpu = fabric.device.type == "cpu"
        if pretraining:
            size = min(setup.settings.batch_size, self.protocol.pool(row).window_count)
        else:
            size = min(setup.settings.finetune_batch_size, self._most_shots(row))
        size = max(min(size, _CPU_PROBE_SAMPLES // window) if on_cpu else size, 2)
        with seeded(0, fabric.device) as generator:
            objective: Any
            objective = method = setup.build(window)
            batch = [torch.randn(size, window, dtype=torch.complex64, device=fabric.device)]
            if not pretraining:
                classifier = Classifier(method.encoder, 2, 0.0, method.standardizes)
                objective = Supervised(classifier, lambda x, _: x)
                objective.capturable = method.capturable
                batch.append(torch.arange(size, device=fabric.device) % 2)
            stepper, times = Stepper(objective, fabric, setup.settings.learning_rate), []
            for _ in range(2 if on_cpu else 8):
                started = time.perf_counter()
                stepper(objective.views(*batch, generator))[0].tolist()  # waits for the device
                times.append(time.perf_counter() - started)
        return min(times) / size

"""From the user's options to a method, a network and their checked settings."""

import copy
from dataclasses import asdict, dataclass
from typing import Any

from emitprint.errors import InputError
from emitprint.methods import METHODS, Method
from emitprint.model.encoder import Encoder
from emitprint.networks import NETWORKS, Network
from emitprint.networks.export import to_onnx
from emitprint.networks.heads import Classifier
from emitprint.networks.settings import fill, refuse_unknown
from emitprint.options import TrainOptions


@dataclass(frozen=True)
class Setup:
    """What a run trains, and how."""

    method: type[Method]
    settings: Any
    network: type[Network]
    network_settings: Any

    @classmethod
    def of(cls, options: TrainOptions, encoder: Encoder | None = None) -> "Setup":
        """An encoder supplies what the options leave open, and must agree with the rest."""
        name, network_name = options.method, options.network
        if encoder is not None:
            if name in ("default", encoder.method):
                name = _built_in(encoder.method, "--method")
            network_name = network_name or _built_in(encoder.network, "--network")
        method = METHODS.get("caml" if name == "default" else name)
        network = NETWORKS.get(network_name or method.network)
        epochs = {"epochs": options.epochs, "finetune_epochs": options.finetune_epochs}
        values = {
            **(encoder.network_settings if encoder else {}),
            **options.settings,
            **{key: value for key, value in epochs.items() if value is not None},
        }
        owner = f"{METHODS.label(method)} on {NETWORKS.label(network)}"
        refuse_unknown(options.settings, owner, method.Settings, network.Settings)
        setup = cls(method, fill(method.Settings, values), network, fill(network.Settings, values))
        if encoder is not None:
            require_same("--method", METHODS.label(method), encoder.method)
            require_same("--network", NETWORKS.label(network), encoder.network)
            for key, value in asdict(setup.network_settings).items():
                require_same(f"--set {key}", value, encoder.network_settings.get(key, value))
        return setup

    def build(self, window: int) -> Method:
        """The method on a freshly initialised encoder."""
        encoder = self.network(window, self.network_settings)
        if self.network not in NETWORKS.classes.values():
            _require_exportable(encoder)
        return self.method(encoder, self.settings)


def require_same(option: str, given: object, pretrained: object) -> None:
    """Refuse a choice that contradicts the encoder."""
    if given != pretrained:
        raise InputError(
            f"{option} is {given}, but the encoder was pre-trained with {pretrained}. "
            "Leave the option out, or pre-train again."
        )


def _require_exportable(encoder: Network) -> None:
    """Find out before the training, rather than after it."""
    try:
        to_onnx(Classifier(copy.deepcopy(encoder), 2, 0.0, standardizes=False))
    except RuntimeError as error:
        raise InputError(
            f"--network {type(encoder).__name__}: cannot be stored as ONNX ({error}). "
            "Map real (batch, 2, window) to (batch, features) by operations that ONNX has."
        ) from error


def _built_in(label: str, option: str) -> str:
    """A file never chooses code to run: the user must name their own class again."""
    if ":" in label:
        raise InputError(
            f"The encoder was pre-trained with your own class. "
            f"Name it again: {option} FILE.py:{label.rpartition(':')[2]}."
        )
    return label

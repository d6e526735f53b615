"""Where training runs, and in what precision."""

import logging
import os
import re

import torch
from lightning_fabric import Fabric
from lightning_fabric.plugins.environments import LightningEnvironment, TorchElasticEnvironment

from emitprint.errors import InputError


def start_fabric(device: str, precision: str) -> Fabric:
    """One device, or under `torchrun` one for each process. Precision is a method's setting."""
    accelerator, index = _choose(device)
    shared = TorchElasticEnvironment.detect() and int(os.environ["WORLD_SIZE"]) > 1
    local = int(os.environ["LOCAL_WORLD_SIZE"]) if shared else 1
    if accelerator == "cuda" and max(local, index + 1) > torch.cuda.device_count():
        raise InputError(
            f"--device {device}: needs {max(local, index + 1)} GPUs, and PyTorch sees "
            f"{torch.cuda.device_count()}. Use --device cpu, or fewer GPUs."
        )
    mixed = precision == "bfloat16" or (
        precision == "auto" and accelerator == "cuda" and _gpu_has_bfloat16()
    )
    chatter = logging.getLogger("lightning_fabric")
    level = chatter.level
    chatter.setLevel(logging.ERROR)
    try:
        fabric = Fabric(
            accelerator=accelerator,
            devices=[index] if accelerator == "cuda" and not shared else local,
            num_nodes=int(os.environ["WORLD_SIZE"]) // local if shared else 1,
            strategy="ddp" if shared else "auto",
            precision="bf16-mixed" if mixed else "32-true",
            plugins=[TorchElasticEnvironment() if shared else LightningEnvironment()],
        )
        if shared:
            fabric.launch()
    finally:
        chatter.setLevel(level)
    return fabric


def _choose(device: str) -> tuple[str, int]:
    match = re.fullmatch(r"(auto|cpu)|(?:cuda|gpu)(?::(\d+))?", device.strip().lower())
    if match is None:
        raise InputError(f"--device {device}: unknown. Use auto, cpu, cuda or cuda:N.")
    if match[1] == "cpu" or (match[1] == "auto" and not torch.cuda.is_available()):
        return "cpu", 0
    return "cuda", int(match[2] or 0)


def _gpu_has_bfloat16() -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulating it is slower than float32."""
    return torch.cuda.is_bf16_supported(including_emulation=False)

"""What a recording holds and whether it is usable, measured while its bursts are cut."""

import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts.burst import Burst, Framing
from emitprint.bursts.cutting import iter_bursts
from emitprint.bursts.gaps import Gaps
from emitprint.recordings.recording import Recording

_HEAD = 4
_KEPT_BURSTS = 10_000
"""Medians come from a fair draw of this many bursts, so that memory does not grow."""
_CLIPPED_SHARE = 0.001


class _Levels:
    """Power, DC and clipping of all that is read. A second reading of a stretch is not counted."""

    def __init__(self, recording: Recording) -> None:
        self._read = recording.read
        self._full_scale = 1.0 if "f" in recording.datatype else 0.99
        self._reached = self.samples = self.clipped = 0
        self.energy = self.peak = 0.0
        self.total = 0j

    def read(self, start: int, count: int) -> Iq:
        samples = self._read(start, count)
        new = samples[max(self._reached - start, 0) :]
        self._reached = max(self._reached, start + len(samples))
        if len(new):
            with np.errstate(all="ignore"):
                self._add(np.ascontiguousarray(new))
        return samples

    def _add(self, samples: Iq) -> None:
        parts = samples.view(np.float32)
        peak = float(max(parts.max(), -parts.min()))
        if not math.isfinite(peak):
            if (finite := np.isfinite(samples)).any():
                self._add(samples[finite])
            return
        self.samples += len(samples)
        self.energy += float(parts @ parts)
        self.total += complex(np.einsum("s->", samples))
        self.peak = max(self.peak, peak)
        if peak >= self._full_scale:
            # A sample's two flags, read as one number, are nonzero if either part is clipped.
            flags = (np.abs(parts) >= self._full_scale).view(np.uint16)
            self.clipped += int(np.count_nonzero(flags))


def survey(
    recording: Recording, framing: Framing, on_burst: Callable[[Burst], None] | None = None
) -> dict[str, Any]:
    """One line of `inspect`. Where stretches are marked, levels and gaps are those of them."""
    levels, gaps = _Levels(recording), Gaps()
    labels: Counter[str] = Counter()
    kept: list[tuple[int, float | None]] = []
    draw = random.Random(0)
    usable = flawed = 0
    notes = list(recording.notes)
    for burst in iter_bursts(replace(recording, read=levels.read), framing, gaps):
        if burst.flaw:
            notes += [] if flawed else [f"At sample {burst.start:,}: {burst.flaw}."]
            flawed += 1
            continue
        usable += 1
        if len(kept) < _KEPT_BURSTS:
            kept.append((burst.length, burst.snr_db))
        elif (slot := int(draw.random() * usable)) < _KEPT_BURSTS:
            kept[slot] = burst.length, burst.snr_db
        if burst.emitter is not None:
            labels[burst.emitter] += 1
        if on_burst:
            on_burst(burst)

    count, rate = max(levels.samples, 1), recording.sample_rate
    clipping = levels.clipped / count if levels.peak <= 1 else None  # Floats may have no limit.
    if clipping and _CLIPPED_SHARE < clipping < 1:
        notes.append(f"{clipping:.1%} of the samples are clipped. Lower the receiver's gain.")
    snrs = [snr for _, snr in kept if snr is not None]
    time = recording.time_at(0)
    return {
        "file": recording.file,
        "datatype": recording.datatype,
        "samples": recording.samples,
        "sample_rate": rate,
        "center_frequency": recording.center_frequency,
        "start": recording.first_sample,
        "time": time.isoformat() if time else None,
        "duration_s": recording.samples / rate if rate else None,
        "bursts": usable,
        "unusable_bursts": flawed,
        "burst_length": int(np.median([length for length, _ in kept])) if kept else None,
        "snr_db": round(float(np.median(snrs)), 1) if snrs else None,
        "power_db": _decibels(levels.energy / count),
        "clipping": clipping,
        "dc": [levels.total.real / count, levels.total.imag / count],
        "dc_db": _decibels(abs(levels.total) ** 2 / count / (levels.energy or math.inf)),
        "gaps": gaps.count,
        "gap_samples": gaps.lost,
        "labels": dict(labels),
        "head": [[z.real, z.imag] for z in recording.read(0, _HEAD).tolist()],
        "notes": notes + gaps.notes(),
    }


def _decibels(power: float) -> float | None:
    return round(10 * math.log10(power), 1) if 0 < power < math.inf else None

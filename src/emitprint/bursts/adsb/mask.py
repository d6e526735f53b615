"""What a model may see of an ADS-B frame: its preamble and its carrier, and none of its bits.

Blanking or reordering the data pulses is not enough, because each pulse's shape and level depend
on its neighbours. So no sample after the preamble is kept. The one thing taken from the rest of
the frame is its carrier frequency, the strongest cue, which the preamble alone gives poorly.
"""

import math
import zlib

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts.adsb.frames import find_frames
from emitprint.bursts.adsb.timing import CHIP_RATE_HZ, PREAMBLE_CHIPS, PULSE_CHIPS, Timing

_MASKED_CHIPS = 128
_CARRIER_DITHER_HZ = 100.0  # far above the bits' pull on the estimate, and below Doppler shift
_PREAMBLE_DITHER = 10 ** (-35 / 20)  # of a pulse's amplitude; covers what filters smear backwards
_STEADY_CARRIER = 0.4  # the share of the envelope that adds up in phase, if there is a carrier


def hide_content(samples: Iq, sample_rate: float) -> Iq | None:
    """The first frame's preamble, then a plain carrier at its frequency: 64 microseconds in all.

    None if there is no intact frame, because then nobody knows where the content lies. The same
    samples always give the same result.
    """
    frame = next(find_frames([samples], sample_rate), None)
    if frame is None:
        return None
    timing = Timing(sample_rate)
    preamble, amplitude = _preamble(frame.samples, timing)
    rng = np.random.default_rng(zlib.crc32(preamble.tobytes()))
    preamble /= amplitude
    preamble += rng.normal(0, _PREAMBLE_DITHER / 2**0.5, 2 * len(preamble)).view(np.complex128)

    cycles, steadiness = _carrier(timing.cells(frame.samples))
    if steadiness < _STEADY_CARRIER:  # an oscillator that starts anew for each pulse
        cycles, _ = _carrier(timing.cells(preamble))
    cycles = cycles / timing.cell + rng.normal(0, _CARRIER_DITHER_HZ) / sample_rate
    masked = np.exp(
        2j * np.pi * cycles * np.arange(round(_MASKED_CHIPS * timing.chip * timing.cell))
    )
    # The carrier goes on in phase with the preamble, at the level that it has in a real frame.
    masked *= np.exp(1j * np.angle(np.vdot(masked[: len(preamble)], preamble))) / 2
    masked[: len(preamble)] = preamble
    return (masked * amplitude).astype(np.complex64)


def _preamble(span: Iq, timing: Timing) -> tuple[Iq, float]:
    """The preamble from a chip before its first pulse, and the amplitude of its pulses.

    Its place and level are measured on its own pulses, so that neither depends on the bits.
    """
    chip = timing.sample_rate / CHIP_RATE_HZ
    lead, width = math.ceil(chip), round(chip)
    latest = (timing.margin + 2) * timing.cell + lead
    span = np.concatenate([np.zeros(lead, np.complex64), span])
    template = np.zeros(round(PULSE_CHIPS[-1] * chip) + width)
    for pulse in PULSE_CHIPS:
        template[round(pulse * chip) :][:width] = 1 / (len(PULSE_CHIPS) * width)
    searched = _without_ringing(span[lead:][: latest + len(template)])
    start = int(np.correlate(np.abs(searched), template).argmax())
    preamble = _without_ringing(span[start:][: lead + int((PREAMBLE_CHIPS - 1) * chip)])
    return preamble, float(np.abs(preamble[lead:][: len(template)]) @ template)


def _without_ringing(preamble: Iq) -> Iq:
    """Remove the tone at the band's edge, by which a steep filter carries later bits far back."""
    flip = 1 - 2 * (np.arange(len(preamble)) % 2)
    for shape in flip, flip * np.linspace(-1, 1, len(preamble)):
        preamble = preamble - shape * (shape @ preamble / (shape @ shape))
    return preamble


def _carrier(cells: Iq) -> tuple[float, float]:
    """The strongest line in cycles per cell, and its share of the envelope."""
    size = 4 << len(cells).bit_length()
    spectrum = np.abs(np.fft.fft(cells, size)).astype(np.float64)
    peak = int(spectrum.argmax())
    below, top, above = spectrum.take([peak - 1, peak, peak + 1], mode="wrap")
    between = (above - below) / (2 * (2 * top - below - above))
    return ((peak + between) / size + 0.5) % 1 - 0.5, top / np.abs(cells).sum()

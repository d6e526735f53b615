"""Decoding every ADS-B frame in an envelope at once.

Whether a frame is found depends only on the cells of its own span, so a stream gives the same
frames however it is chunked, and a frame that has been cut out is found again.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from emitprint.arrays import Flags, Floats, Ints
from emitprint.bursts.adsb.parity import remainder
from emitprint.bursts.adsb.timing import FRAME_BITS, PREAMBLE_CHIPS, PULSE_CHIPS, Timing

_QUIET_CHIPS = (4.5, 11.5, 13.5)  # of the preamble, clear of the pulses' skirts
_PULSE_OVER_QUIET = 1.3
_DATA_OVER_QUIET = 2.0
_OFFSET_CHIPS = np.array([0, -0.2, 0.2, -0.4, 0.4])
_COUPLINGS = np.array([0.2, 0.35, 0.5], np.float32)
_CANDIDATES_AT_ONCE = 256


def decode(envelope: Floats, timing: Timing) -> tuple[Ints, Ints]:
    """The cell where each intact frame's span begins, and the frame's address.

    Only spans that lie wholly inside the envelope are tried.
    """
    starts = _preambles(envelope, timing)
    addresses = np.empty(len(starts), np.int64)
    for first in range(0, len(starts), _CANDIDATES_AT_ONCE):
        some = slice(first, first + _CANDIDATES_AT_ONCE)
        spans = sliding_window_view(envelope, timing.span)[starts[some]]
        addresses[some] = _read_spans(spans, timing)
    return starts[addresses >= 0], addresses[addresses >= 0]


def _preambles(envelope: Floats, timing: Timing) -> Ints:
    """Spans that begin with four pulses and quiet between them, better than their neighbours do."""
    count = len(envelope) - timing.span + 1
    if count < 1:
        return np.zeros(0, np.int64)
    pairs = envelope[:-1] + envelope[1:]  # a pulse may fall between two cells
    pulses = [timing.margin + round(chip * timing.chip) for chip in PULSE_CHIPS]
    gaps = _gaps(timing)
    weakest = np.minimum(pairs[pulses[0] :][:count], pairs[pulses[1] :][:count])
    for place in pulses[2:]:
        np.minimum(weakest, pairs[place:][:count], out=weakest)
    quiet = sum(pairs[place:][:count] for place in gaps)
    starts = np.flatnonzero(weakest > quiet * (_PULSE_OVER_QUIET / len(gaps)))

    reach = math.ceil(2 * timing.chip)
    around = starts[:, None] + np.arange(-reach, reach + 1)
    contrast = sum(pairs[around + place] for place in pulses)
    return starts[np.argmax(contrast, -1) == reach]


def _read_spans(spans: Floats, timing: Timing) -> Ints:
    """The address in each span, or -1."""
    addresses = np.full(len(spans), -1)
    first = timing.margin + 1 - timing.chip / 2  # the first pulse is centred on its pair of cells
    likely = np.flatnonzero(_stands_out(spans, timing))
    chips = PREAMBLE_CHIPS + _OFFSET_CHIPS[:, None] + np.arange(2 * FRAME_BITS + 1)
    area = _area_before(spans[likely], first + chips * timing.chip)
    # Each bit is a pulse in its first half (a one) or in its second.
    soft = 2 * area[..., 1::2] - area[..., :-1:2] - area[..., 2::2]
    addresses[likely] = _checked_address(soft > 0)
    failed = addresses[likely] < 0
    if failed.any():
        addresses[likely[failed]] = _checked_address(_likeliest_bits(soft[failed]))
    return addresses


def _stands_out(spans: Floats, timing: Timing) -> Flags:
    """Whether the data are louder than the silences. This keeps noise from trying its luck.

    Of the two margins only the quieter counts, as another frame may lie in the other.
    """
    gaps, margin = _gaps(timing), timing.margin - math.ceil(timing.chip)
    inside = (spans[:, gaps] + spans[:, np.add(gaps, 1)]).mean(-1) / 2
    outside = np.minimum(spans[:, :margin].mean(-1), spans[:, -margin:].mean(-1))
    data = spans[:, timing.margin + math.ceil(PREAMBLE_CHIPS * timing.chip) : -timing.margin]
    return data.mean(-1) > _DATA_OVER_QUIET * (inside + outside) / 2


def _gaps(timing: Timing) -> list[int]:
    return [timing.margin + math.floor(chip * timing.chip) for chip in _QUIET_CHIPS]


def _area_before(spans: Floats, places: Floats) -> Floats:
    """The integral of each span up to each of the places, which may lie within a cell."""
    whole = places.astype(np.intp)
    rest = (whole + 1 - places).astype(np.float32)
    return spans.cumsum(-1)[:, whole] - spans[:, whole] * rest


def _likeliest_bits(soft: Floats) -> Flags:
    """Bits whose pulses spill into their neighbours, as at 2 MS/s, for several amounts of spill.

    Spill cancels the evidence for a bit that equals its neighbours. The likeliest sequence
    maximises sum(soft * bit) + coupling * sum(bit * next bit), with bits of +1 and -1. For two
    states, Viterbi's recursion is a running sum clipped to the coupling, once each way.
    """
    coupling = np.abs(soft).mean(-1, keepdims=True) * _COUPLINGS
    evidence = np.moveaxis(soft, -1, 0)[..., None]
    both_ways = np.stack([evidence, evidence[::-1]], 1)
    carried = np.zeros((FRAME_BITS, 2, *coupling.shape), np.float32)
    floor = -coupling
    for before, new, after in zip(carried, both_ways, carried[1:], strict=False):
        np.minimum(np.maximum(before + new, floor), coupling, out=after)
    bits = evidence + carried[:, 0] + carried[::-1, 1] > 0
    return np.moveaxis(bits, 0, -1).reshape(len(soft), -1, FRAME_BITS)


def _checked_address(bits: Flags) -> Ints:
    """For (spans, readings, bits): the address in each span's first intact reading, or -1."""
    header = np.packbits(bits[..., :32], -1).astype(np.int64)
    # DF18 counts only with CF 0: under other codes the address is anonymous, or is not the
    # sender's, because a ground station is relaying the frame.
    intact = (header[..., 0] >> 3 == 17) | (header[..., 0] == 18 << 3)
    intact[intact] = remainder(bits[intact]) == 0
    chosen = header[np.arange(len(bits)), intact.argmax(-1)]
    return np.where(intact.any(-1), chosen[:, 1] << 16 | chosen[:, 2] << 8 | chosen[:, 3], -1)

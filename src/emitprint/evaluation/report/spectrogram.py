"""The spectrogram of a recording of any length, with its bursts marked."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from emitprint.arrays import Floats
from emitprint.bursts import Burst
from emitprint.evaluation.report.canvas import Chart, canvas
from emitprint.progress import printable
from emitprint.recordings import Recording

_COLUMNS, _BINS = 1400, 256
_FRAMES = 16
"""The most spectra in a column. Longer columns are sampled, so that any file draws quickly."""
_MARKS = 1000
_COLOURS = "#e4572e", "#f3a712"


class Spectrogram:
    """Notes bursts as they are found, in bounded memory, and then draws."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.bursts = 0
        self._marks: list[tuple[int, int]] = []

    def mark(self, burst: Burst) -> None:
        """Past a number that nobody could tell apart, bursts within a column share a mark."""
        start = burst.start - self.recording.first_sample
        self.bursts += 1
        near = self.recording.samples / _COLUMNS
        if self.bursts > _MARKS and start - self._marks[-1][1] < near:
            self._marks[-1] = self._marks[-1][0], max(self._marks[-1][1], start + burst.length)
        else:
            self._marks.append((start, start + burst.length))

    def draw(self, axes: Axes) -> None:
        recording, rate = self.recording, self.recording.sample_rate or 1
        power = _power_db(recording)
        seen = power[np.isfinite(power)]
        low, high = np.quantile(seen, [0.2, 0.9995]) if seen.size else (0, 0)
        lowest = -rate / 2 - rate / power.shape[1] / 2
        extent = 0, recording.samples / rate, lowest, lowest + rate
        image = axes.imshow(power.T, origin="lower", aspect="auto", extent=extent, cmap="viridis")
        image.set_clim(max(low, high - 80), max(high, low + 15))
        axes.figure.colorbar(image, ax=axes, label="dB of full scale per bin", pad=0.01)
        for turn, colour in enumerate(_COLOURS):
            spans = [(a / rate, (b - a) / rate) for a, b in self._marks[turn::2]]
            bars = axes.broken_barh(spans, (1.01, 0.04), color=colour, linewidth=0.5)
            bars.set(transform=axes.get_xaxis_transform(), clip_on=False)
        axes.set(xlim=extent[:2], ylim=extent[2:])
        name = printable(recording.file)
        name = name if len(name) <= 90 else "…" + name[-89:]
        count = f"{self.bursts:,} burst" + "s" * (self.bursts != 1)
        axes.set_title(f"{name}: {count}, marked above", loc="left", y=1.05)
        if recording.sample_rate is None:
            axes.set(xlabel="Sample", ylabel="Cycles per sample")
            return
        centre = recording.center_frequency
        origin = "the centre" if centre is None else EngFormatter("Hz")(centre)
        axes.set(xlabel="Time (s)", ylabel=f"Offset from {origin}")
        axes.yaxis.set_major_formatter(EngFormatter("Hz"))


def spectrogram_chart(panels: list[Spectrogram]) -> Chart:
    """One panel under another."""
    with canvas("Spectrogram with the bursts marked", 11, 1 + 3 * len(panels)) as (chart, axes):
        axes.remove()
        for row, panel in enumerate(panels, 1):
            panel.draw(chart.figure.add_subplot(len(panels), 1, row))
    return chart


def _power_db(recording: Recording) -> Floats:
    """Columns by bins. Zeros and NaN are not finite here, and so stay blank."""
    bins = min(recording.samples, 64 if recording.samples < 1 << 16 else _BINS)
    columns = min(_COLUMNS, 2 * recording.samples // bins - 1)
    frames = int(np.clip(recording.samples // columns // (bins // 2 or 1) - 1, 1, _FRAMES))
    taper = np.hanning(bins + 2)[1:-1]
    starts = np.linspace(0, recording.samples - bins, columns * frames).astype(np.int64)
    power = np.empty((columns, bins))
    with np.errstate(all="ignore"):
        for column, group in zip(power, starts.reshape(columns, frames).tolist(), strict=True):
            spectra = np.fft.fft([recording.read(start, bins) * taper for start in group])
            column[:] = (np.abs(spectra / taper.sum()) ** 2).mean(axis=0)
        return 10 * np.log10(np.fft.fftshift(power, axes=1))

"""`simulate`: labeled recordings of a simulated fleet."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from emitprint.api.outputs import PathLike, check_folder
from emitprint.errors import InputError
from emitprint.progress import track
from emitprint.recordings import Span, manifest_name, write_csv, write_sigmf
from emitprint.recordings.sigmf import META
from emitprint.simulation import KINDS, Fleet, Messages
from emitprint.simulation.kinds import Size

_DEFAULT_SIZE = Size(radios=8, bursts=100)
_MOST = {"radios": 10_000, "bursts": 100_000, "days": 1000}
_DESCRIPTION = "Simulated by emitprint: "


@dataclass(frozen=True)
class Simulation:
    """What `simulate` wrote."""

    folder: Path
    manifests: list[Path]
    """One for each day."""
    emitters: list[str]
    bursts: int
    sample_rate: float


def simulate(
    kind: str,
    output: PathLike,
    *,
    radios: int | None = None,
    bursts: int | None = None,
    days: int = 1,
    paper_size: bool = False,
    snr_db: float | None = None,
    sample_rate: float | None = None,
    messages: Messages = "random",
    identical: bool = False,
    seed: int = 0,
) -> Simulation:
    """Write a SigMF recording for each radio and day, and a manifest for each day.

    `bursts` counts each radio's on each day. There are 8 radios and 100 bursts, or with
    `paper_size` as many as in the published data set of this kind, unless they are given.
    """
    size = _paper_size(kind) if paper_size and kind in KINDS else _DEFAULT_SIZE
    radios = size.radios if radios is None else radios
    bursts = size.bursts if bursts is None else bursts
    for name, value in {"radios": radios, "bursts": bursts, "days": days}.items():
        if not 1 <= value <= _MOST[name]:
            raise InputError(f"--{name} is {value}, but must be from 1 to {_MOST[name]:,}.")
    fleet = Fleet(kind, radios, seed, sample_rate=sample_rate, identical=identical)
    length = next(fleet.batches(0, 1, snr_db=snr_db, messages=messages)).shape[1]
    gap = length // 4

    folder = Path(output)
    _check_room(folder, radios * days * bursts * (gap + length) * 8)
    paths = {
        (day, index): folder / name / f"day-{day}{META}"
        for day in range(days)
        for index, name in enumerate(fleet.names)
    }
    _check_earlier(folder, set(paths.values()))

    for (day, index), path in track(list(paths.items()), "Simulating"):
        name, columns = fleet.names[index], {"day": str(day)}
        write_sigmf(
            path,
            fleet.batches(index, bursts, day=day, snr_db=snr_db, messages=messages, gap=gap),
            sample_rate=fleet.sample_rate,
            center_frequency=fleet.center_frequency,
            spans=(Span(gap + n * (gap + length), length, name, columns) for n in range(bursts)),
            description=f"{_DESCRIPTION}{kind}, seed {seed}, {fleet.radio(index, day)}",
        )
    manifests = [folder / f"day-{day}.csv" for day in range(days)]
    for day, manifest in enumerate(manifests):
        rows = (
            (manifest_name(str(paths[day, index]), manifest), name, day)
            for index, name in enumerate(fleet.names)
        )
        write_csv(manifest, ["file", "emitter", "day"], rows)
    return Simulation(folder, manifests, fleet.names, len(paths) * bursts, fleet.sample_rate)


def _paper_size(kind: str) -> Size:
    size = KINDS[kind].paper
    if size is None:
        raise InputError(f"Neither paper has a {kind} data set. Give --radios and --bursts.")
    return size


def _check_earlier(folder: Path, planned: set[Path]) -> None:
    """Only an earlier simulation may be replaced, and only whole: `train` would mix the two."""
    earlier = set(folder.glob(f"radio-*/day-*{META}"))
    for path in sorted(earlier):
        if path not in planned or not _is_simulated(path):
            raise InputError(f"{path}: is not part of this simulation. Choose an empty folder.")
    if not earlier and (manifest := next(folder.glob("day-*.csv"), None)):
        raise InputError(f"{manifest}: is not part of this simulation. Choose an empty folder.")


def _check_room(folder: Path, size_bytes: int) -> None:
    check_folder(folder)
    nearest = next(each for each in (folder.resolve(), *folder.resolve().parents) if each.exists())
    reused = sum(path.stat().st_size for path in folder.glob("radio-*/day-*.sigmf-data"))
    if size_bytes > (free := shutil.disk_usage(nearest).free + reused):
        raise InputError(
            f"{folder}: the recordings need {size_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB "
            "are free. Ask for fewer radios, bursts or days."
        )


def _is_simulated(path: Path) -> bool:
    try:
        with path.open("rb") as meta:
            return _DESCRIPTION.encode() in meta.read(1024)
    except OSError:
        return False

"""Headerless samples, described by the file's name or by the user."""

from emitprint.errors import InputError
from emitprint.recordings import binary, plausibility
from emitprint.recordings.datatypes import parse_datatype
from emitprint.recordings.filenames import name_facts
from emitprint.recordings.recording import ReadOptions, Recording

_RTL_433_RATE = 250e3
"""Its default, from before it put the rate in the name."""


def open_raw(path: str, options: ReadOptions) -> list[Recording]:
    """The recording in a raw IQ file."""
    data, facts = binary.whole_file(path), name_facts(path)
    probe = plausibility.read_probe(data)
    plausibility.refuse_other_content(path, probe)
    name = options.datatype or facts.datatype
    if name is None:
        raise InputError(
            f"{path}: the datatype is unknown. Pass it with --datatype: cu8 for rtl_sdr, ci8 for "
            "hackrf_transfer, ci16_le for most others, or cf32_le for GNU Radio."
        )
    datatype = parse_datatype(name, path)
    if options.datatype is None:
        plausibility.refuse_wrong_datatype(path, probe, datatype)
    samples, cut = binary.count_samples(path, data.size, datatype.size)
    is_rtl_433 = path.endswith(".data") and datatype.name == "cu8"
    recording = Recording(
        path,
        datatype.name,
        samples,
        binary.SampleReader(path, path, datatype, samples, ((0, 0),)),
        facts.sample_rate or (_RTL_433_RATE if is_rtl_433 else None),
        facts.center_frequency,
        facts.start_time,
        notes=cut + facts.notes + binary.real_note(datatype),
        plain_file=None if cut else path,
    )
    return [recording]

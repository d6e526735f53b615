"""One draw on the real recordings. The benchmark measures the means over several."""

from pathlib import Path

import pytest

import emitprint


@pytest.fixture(scope="module")
def lora(shared):
    return emitprint.train(shared / "data/lora/pool.csv", shots=10)


@pytest.mark.parametrize(("name", "least"), [("later", 0.995), ("room", 0.92), ("message", 0.85)])
def test_the_lora_boards(lora, shared, measure, name, least):
    assert measure(lora, shared / f"data/lora/{name}.csv").accuracy >= least


def test_the_weather_sensors(shared):
    sensors = shared / "data/sensors"
    model = emitprint.train(sensors / "enroll")
    verdicts = emitprint.identify(model, sensors / "test", per="file")
    assert sum(v.closest == Path(v.file).parent.name for v in verdicts) >= 0.97 * 87
    assert sum(v.emitter is not None for v in verdicts) >= 0.9 * 87
    both = {v.emitter for v in emitprint.identify(model, sensors / "two-senders")}
    assert both - {None} == {"unit140", "unit201"}
    groups = {sighting.cluster for sighting in emitprint.discover(sensors / "test")}
    assert 5 <= len(groups - {None}) <= 9, "messages and a day's drift should split few units"

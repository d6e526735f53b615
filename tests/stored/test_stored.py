"""Files that released versions wrote still open, and give what they gave then.

Each folder is a format version. Its `expected.npz` holds bursts, and what each model made of them.
"""

from pathlib import Path

import numpy as np
import pytest

import emitprint
from emitprint.model.container import FORMAT_VERSION

HERE = Path(__file__).parent


def name_of(path):
    return f"{path.parent.name}-{path.stem}"


def test_the_present_format_has_its_files():
    assert list((HERE / f"v{FORMAT_VERSION}").glob("*.model"))


@pytest.mark.parametrize("path", sorted(HERE.glob("v*/*.model")), ids=name_of)
def test_a_stored_model(path):
    expected, model = np.load(path.parent / "expected.npz"), emitprint.Model.load(path)
    bursts = expected["bursts"]
    prints, verdicts = emitprint.embed(model, bursts).embeddings, emitprint.identify(model, bursts)
    np.testing.assert_allclose(prints, expected[f"{path.stem}_prints"], atol=2e-3)
    assert [v.closest for v in verdicts] == expected[f"{path.stem}_closest"].tolist()
    scores = [verdict.score for verdict in verdicts]
    np.testing.assert_allclose(scores, expected[f"{path.stem}_scores"], atol=0.02)
    assert emitprint.enroll(model, bursts[-4:], name="new").emitters == (*model.emitters, "new")


@pytest.mark.parametrize("path", sorted(HERE.glob("v*/*.encoder")), ids=name_of)
def test_a_stored_encoder(path):
    expected = np.load(path.parent / "expected.npz")
    labeled = expected["bursts"], expected["names"]
    model = emitprint.train(labeled, encoder=path, finetune_epochs=1)
    assert model.history["pretrain_loss"] == expected[f"{path.stem}_loss"].tolist()

"""Study files and options mean what they say, or are refused with the cause."""

import pytest

from emitprint.cli import main
from emitprint.evaluation.study.plan import plan
from emitprint.evaluation.study.spec import load_study, study_file
from emitprint.options import TrainOptions

ROWS = 'rows = [{ method = "caml" }]\n'


def planned(name, budget=1.0, **given):
    return plan(load_study(study_file(name)), TrainOptions(**given), budget)


def test_budget_scales_what_is_not_given_outright():
    study = planned("cssl-methods", 0.4)
    assert (study.draws, study.rows[0].epochs, study.rows[0].finetune_epochs) == (2, 200, 400)
    study = planned("methods", 1e-6, finetune_epochs=50)
    assert (study.draws, study.rows[0].epochs, study.rows[0].finetune_epochs) == (1, 1, 50)
    assert planned("cssl-methods", 0.1, settings={"epochs": 7}).rows[0].epochs == 7


def test_a_setting_reaches_the_rows_that_have_it_and_do_not_vary_it():
    rows = planned("methods", settings={"mask_ratio": 0.6}).rows
    assert [row.name for row in rows if row.settings] == ["CAML-SEI", "MAE", "AMAE"]
    assert planned("mask-ratio", settings={"mask_ratio": 0.6}).rows[0].settings["mask_ratio"] == 0.1
    assert planned("encoders", network="small").rows[0].network == "csernet"


def test_a_file_from_a_windows_editor(tmp_path):
    (tmp_path / "mine.toml").write_bytes(("\ufeff" + ROWS.replace("\n", "\r\n")).encode())
    assert load_study(tmp_path / "mine.toml").rows[0].method == "caml"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "`rows` is missing"),
        ("rows = [", "cannot be read as TOML"),
        ("rows = []", "`rows` is []"),
        ('rows = [{ name = "x" }]', "in row 1, `method` is missing"),
        ('rows = [{ method = "camel" }]', "camel: unknown"),
        ('rows = [{ method = "caml", settings = { mask = 1 } }]', "no such setting"),
        ('rows = [{ method = "caml", settings = { mask_ratio = 2 } }]', "between 0 and 1"),
        ('rows = [{ method = "default", epochs = 2 }]', "has no network or epochs"),
        ('rows = [{ method = "spectrum", settings = { a = 1 } }]', "has no settings"),
        ('rows = [{ method = "caml", pool_of = "others" }]', "needs `unseen`"),
        ('rows = [{ method = "caml" }, { method = "caml" }]', "two rows are called"),
        (ROWS + "shot = [1]", "`shot` is unknown"),
        (ROWS + "shots = 10", "must be a list of whole numbers"),
        (ROWS + "draws = true", "must be a whole number"),
        (ROWS + "snr_db = [nan]", "must be a list of decibels"),
        (ROWS + 'metrics = [["f1"]]', "must be a list from accuracy"),
        (ROWS + "[data]\ntest_share = 30", "from 0.01 to 0.99"),
        (ROWS + '[data]\nsimulate = "gsm"', "`simulate` is 'gsm'"),
        (ROWS + '[published]\nsource = "x"\nshots = [1]\naccuracy = { caml = [1] }', "[mean,"),
    ],
)
def test_a_bad_file(text, cause, write_study, radios, tmp_path, capsys):
    file = write_study(text)
    assert main(["study", str(file), str(radios), "-o", str(tmp_path / "out")]) == 2
    message = capsys.readouterr().err
    assert cause in message
    assert str(file) in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("metods", "ablations, all-methods"),
        ("methods --budget 0", "--budget"),
        ("methods --budget nan", "--budget"),
        ("methods --draws 0", "--draws"),
        ("methods --shots 0", "--shots"),
        ("methods --jobs 1000", "--jobs"),
        ("methods --device cpu,tpu", "--device tpu"),
        ("methods --set mask=1", "no method here has that setting"),
        ("methods --test x", "--test needs LABELED"),
    ],
)
def test_a_bad_option(arguments, cause, tmp_path, capsys):
    assert main(["study", *arguments.split(), "-o", str(tmp_path)]) == 2
    assert cause in capsys.readouterr().err


def test_results_never_go_over_or_into_the_input(make_radios, tmp_path, capsys):
    manifest = make_radios(tmp_path, bursts=2).rename(tmp_path / "results.csv")
    assert main(["study", "methods", str(manifest), "-o", str(tmp_path)]) == 2
    assert "is also an input" in capsys.readouterr().err
    assert main(["study", "methods", str(tmp_path), "-o", str(tmp_path / "out")]) == 2
    assert "lies inside the input" in capsys.readouterr().err

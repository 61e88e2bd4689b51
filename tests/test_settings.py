import pytest

from cohspark import Settings
from cohspark.errors import SettingsError


def test_assignments_win_over_the_file(tmp_path):
    (tmp_path / "a.toml").write_text("\ufeff[pairs]\r\nmin_count = 3\r\nmax_rows = 1e6\r\n")
    given = ["pairs.min_count=2", "holdout.fraction=.3", "input.id_field=2020", "vocabulary.file=./a.txt"]
    settings = Settings.load(tmp_path / "a.toml", given)
    assert (settings.pairs.min_count, settings.pairs.max_rows, settings.holdout.fraction) == (2, 10**6, 0.3)
    assert (settings.input.id_field, settings.vocabulary.file) == ("2020", "./a.txt")


@pytest.mark.parametrize("assignment", ["pairs.min_count", "pairs.min_count=two", "pairs.min_count=1.5", "pears.x=1"])
def test_a_wrong_assignment_is_refused(assignment):
    with pytest.raises(SettingsError, match="pairs"):
        Settings.load(None, [assignment])

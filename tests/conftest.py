import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from cohspark import Scorer
from cohspark.cli.main import cli
from tests import corpora, engines

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    os.environ.pop("NLTK_DATA", None)
    os.environ.update(
        COHSPARK_CACHE=str(tmp_path_factory.mktemp("cache")),
        SPARK_LOCAL_IP="127.0.0.1",
        AWS_EC2_METADATA_DISABLED="true",
    )


@pytest.fixture(scope="session")
def shared():
    """The public data sets, which are not part of the project."""
    data = Path(os.environ.get("COHSPARK_DATA", ROOT.parent / "shared" / "data"))
    if not data.is_dir():
        pytest.skip("the public data sets are not here; set COHSPARK_DATA")
    return data


@pytest.fixture(scope="session")
def topical_file(tmp_path_factory):
    return corpora.write_records(tmp_path_factory.mktemp("topical") / "corpus.jsonl", corpora.topical_corpus())


@pytest.fixture(scope="session")
def statistics(topical_file, own_environment):
    """Every table and model, from the topical corpus."""
    changes = {
        "holdout__fraction": 0.15,
        "vectors__dimensions": 32,
        "vocabulary__stop_words": 14,
        "triggers__pairs": 5000,
    }
    return engines.build(topical_file, topical_file.parent / "stats", None, **changes)


@pytest.fixture(scope="session")
def stats(statistics):
    return str(statistics.version.location.parent)


@pytest.fixture(scope="session")
def scorer(statistics):
    return Scorer(statistics)


@pytest.fixture(scope="session")
def article():
    return (ROOT / "examples/articles/town-newsletter.txt").read_text()


@pytest.fixture
def run():
    """Runs a command, and checks that it succeeds, or with `fails` that it ends in one line that has those words."""

    def invoke(*arguments, stdin=None, fails=None):
        result = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert (result.exit_code != 0) == (fails is not None), result.output
        assert fails is None or fails in result.stderr.splitlines()[-1], result.stderr
        result.records = lambda: [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return invoke

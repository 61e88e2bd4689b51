import ast
import subprocess
import sys
from pathlib import Path

import pytest

import cohspark
from tests.corpora import topical_document

LAYERS = [
    "errors machine compiled lazy", "arrays files settings parallel", "results", "text", "store", "stats", "models",
    "segment coherence",
    "api", "evaluate training", "report integrations spark", "cli", "__main__",
]  # fmt: skip
HEAVY = ("pyspark", "nltk", "sklearn", "pandas", "matplotlib")
SCORING = """
import sys
{prelude}
from cohspark.cli.main import cli
stats, file = sys.argv[1:]
for command in ("score", "segment", "rank", "chains"):
    cli.main([command, file, "--stats", stats], standalone_mode=False)
assert not [name for name in {heavy} if sys.modules.get(name)]
"""


def imports():
    package = Path(cohspark.__file__).parent
    for path in package.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = (
                [each.name for each in node.names]
                if isinstance(node, ast.Import)
                else [node.module]
                if isinstance(node, ast.ImportFrom)
                else []
            )
            yield from ((path.relative_to(package).parts[0].removesuffix(".py"), name.split(".")) for name in names)


def test_imports_point_one_way():
    level = {name: number for number, names in enumerate(LAYERS) for name in names.split()}
    edges = {
        (source, name[1])
        for source, name in imports()
        if name[0] == "cohspark" and len(name) > 1 and source != "__init__"
    }
    assert {
        (source, target) for source, target in edges if source != target and level[source] <= level[target]
    } == set()
    assert {source for source, name in imports() if name[0] == "pyspark"} == {"spark"}


@pytest.mark.parametrize(
    "prelude", ["", f"sys.modules.update(dict.fromkeys({(*HEAVY, 'scipy')}))"], ids=["installed", "absent"]
)
def test_scoring_needs_and_loads_no_heavy_library(stats, tmp_path, article, monkeypatch, prelude):
    import pyarrow as pa
    import pyarrow.parquet as pq

    monkeypatch.setenv("COHSPARK_CACHE", str(tmp_path / "cold"))
    pq.write_table(pa.table({"text": [article]}), tmp_path / "a.parquet")
    code = SCORING.format(prelude=prelude, heavy=HEAVY)
    done = subprocess.run([sys.executable, "-c", code, stats, tmp_path / "a.parquet"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_help_loads_nothing_numeric():
    code = "import sys; from cohspark.cli.main import cli; cli.main(['--help'], standalone_mode=False)"
    code += "; assert 'numpy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize("command", ["train sentences --out model", "train order --out model", "evaluate sentences"])
def test_a_plain_install_names_the_extra_that_a_command_needs(stats, tmp_path, command):
    for seed in range(40):
        (tmp_path / f"{seed}.txt").write_text(topical_document(1000 + seed)[0])
    code = "import sys; sys.modules.update(scipy=None, sklearn=None); from cohspark.cli.main import main; main()"
    arguments = [sys.executable, "-c", code, *command.split(), ".", "--stats", stats]
    done = subprocess.run(arguments, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr and "[build] extra" in done.stderr, done.stderr

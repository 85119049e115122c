"""The modules and classes of `lockstep.ml` against PySpark's."""

import inspect
import pickle
import sys
from importlib import import_module
from pathlib import Path

import pyspark.ml
import pytest
import write_stubs
from pyspark import cloudpickle
from support import SPARK_4, python, run

from lockstep import ml
from lockstep._drop_in import stock_class

FOLDER = Path(pyspark.ml.__file__).parent
MODULES = [
    ".".join(["ml", *file.relative_to(FOLDER).with_suffix("").parts]).removesuffix(".__init__")
    for file in sorted(FOLDER.rglob("*.py"))
]
newest_only = pytest.mark.skipif(not SPARK_4, reason="Only that environment has mypy and Ruff.")


@pytest.mark.parametrize("ours", ml._DROP_INS)
def test_every_default_is_pysparks(spark, ours):
    def values(estimator):
        pairs = estimator.extractParamMap().items()
        return {param.name: repr(value).replace(estimator.uid, "uid") for param, value in pairs}

    assert values(ours()) == values(stock_class(ours)()) != {}


@pytest.mark.parametrize("ours", ml._DROP_INS)
def test_a_drop_in_is_in_the_module_of_its_stock_class(ours):
    module = import_module(stock_class(ours).__module__.replace("pyspark", "lockstep"))

    assert getattr(module, ours.__name__) is ours
    assert pickle.loads(pickle.dumps(ours)) is ours


@pytest.mark.parametrize("ours", ml._DROP_INS)
def test_a_drop_in_has_pysparks_signatures(ours):
    added = ["ranks", "options", "params"] if hasattr(ours, "ranks") else []
    for find in (lambda kind: kind), (lambda kind: kind.setParams):
        stock = list(inspect.signature(find(stock_class(ours))).parameters.values())
        found = list(inspect.signature(find(ours)).parameters.values())

        assert found[: len(stock)] == stock
        assert [parameter.name for parameter in found[len(stock) :]] == added


@pytest.mark.parametrize("name", MODULES)
def test_a_module_has_pysparks_names_and_our_drop_ins(name):
    try:
        stock = import_module(f"pyspark.{name}")
    except ImportError as error:
        pytest.skip(f"PySpark's own module needs more: {error}")
    ours = import_module(f"lockstep.{name}")
    drop_ins = {stock_class(kind): kind for kind in ml._DROP_INS}

    assert set(getattr(ours, "__all__", [])) >= set(getattr(stock, "__all__", []))
    for member, value in vars(stock).items():
        if name == "ml" and inspect.ismodule(value):
            assert import_module(f"lockstep.ml.{member}") is getattr(ours, member)
        elif inspect.isclass(value) and value.__module__ == stock.__name__:
            assert getattr(ours, member) is drop_ins.get(value, value)
        elif not member.startswith("__"):
            assert getattr(ours, member) is value


def test_a_module_that_pyspark_lacks_is_missing():
    with pytest.raises(ModuleNotFoundError, match="lockstep.ml.boosting"):
        import_module("lockstep.ml.boosting")


def test_a_function_that_uses_the_mirror_is_pickled_without_it():
    from lockstep.ml import linalg
    from lockstep.ml.linalg import Vectors

    pickled = cloudpickle.dumps(eval("lambda: linalg.DenseVector(Vectors.zeros(2))", locals()))

    assert b"lockstep" not in pickled
    assert pickle.loads(pickled)() == linalg.DenseVector(Vectors.zeros(2))


def test_a_pickled_class_loads_in_a_fresh_process():
    code = "import pickle, sys; print(pickle.loads(bytes.fromhex(sys.argv[1])).ranks.name)"

    assert python(code, pickle.dumps(ml.clustering.KMeans).hex()) == "ranks\n"


@newest_only
def test_the_stubs_are_current():
    found = {file: file.read_text() for file in write_stubs.OURS.rglob("*.pyi")}

    assert found == write_stubs.stubs(), "Run python python/write_stubs.py"


@newest_only
def test_a_type_checker_sees_our_classes_and_pysparks(tmp_path):
    # In strict mode, a comment that has nothing to ignore is an error.
    program = """
from lockstep.ml import Pipeline
from lockstep.ml.clustering import BisectingKMeans, KMeans
from lockstep.ml.linalg import VectorUDT, Vectors
from lockstep.ml.param.shared import HasSeed
from lockstep.ml.tuning import CrossValidator
ranks: int = KMeans(k=3, ranks=2).setK(4).getRanks() + BisectingKMeans().getK()
CrossValidator(estimator=Pipeline(stages=[KMeans()]), numFolds=2)
KMeans(kk=3)  # type: ignore[call-arg]
KMeans(k="3")  # type: ignore[arg-type]
CrossValidator(numFolds="2")  # type: ignore[arg-type]
"""

    output = run(sys.executable, "-m", "mypy", "--strict", "-c", program, cwd=tmp_path)

    assert "Success" in output

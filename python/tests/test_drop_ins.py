"""The modules and classes of `lockstep.ml` against PySpark's."""

import pickle
import pkgutil
import sys
from importlib import import_module

import pytest
from support import SPARK_4, python, run

from lockstep import ml

MODULES = [module.name for module in pkgutil.iter_modules(ml.__path__)]
DROP_INS = [getattr(ml, name) for name in ml.__all__]


def stock_class(ours):
    return next(base for base in ours.__mro__[1:] if base.__name__ == ours.__name__)


@pytest.mark.parametrize("ours", DROP_INS)
def test_every_default_is_pysparks(spark, ours):
    def values(estimator):
        pairs = estimator.extractParamMap().items()
        return {param.name: repr(value).replace(estimator.uid, "uid") for param, value in pairs}

    assert values(ours()) == values(stock_class(ours)()) != {}


@pytest.mark.parametrize("ours", DROP_INS)
def test_a_drop_in_is_in_the_module_of_its_stock_class(ours):
    module = import_module(stock_class(ours).__module__.replace("pyspark", "lockstep"))

    assert getattr(module, ours.__name__) is ours
    assert pickle.loads(pickle.dumps(ours)) is ours


@pytest.mark.parametrize("name", MODULES)
def test_a_module_has_pysparks_names_and_our_drop_ins(name):
    ours, stock = getattr(ml, name), import_module(f"pyspark.ml.{name}")

    assert ours.__name__ == f"lockstep.ml.{name}"
    assert ours.__all__ == stock.__all__
    for member, value in vars(stock).items():
        if member in ml.__all__:
            assert getattr(ours, member) is getattr(ml, member) is not value
        elif not member.startswith("__"):
            assert getattr(ours, member) is value


def test_a_pickled_class_loads_in_a_fresh_process():
    code = "import pickle, sys; print(pickle.loads(bytes.fromhex(sys.argv[1])).ranks.name)"

    assert python(code, pickle.dumps(ml.clustering.KMeans).hex()) == "ranks\n"


@pytest.mark.skipif(not SPARK_4, reason="Only the newest environment has mypy.")
def test_a_type_checker_sees_our_classes_and_pysparks(tmp_path):
    program = (
        "from lockstep.ml.clustering import BisectingKMeans, KMeans\n"
        "ranks: int = KMeans(ranks=2).getRanks() + BisectingKMeans().getK()\n"
    )

    output = run(sys.executable, "-m", "mypy", "--strict", "-c", program, cwd=tmp_path)

    assert "Success" in output

"""A surrogate works with scikit-learn's tools."""

import numpy as np
import pytest
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from seeplab.errors import InputError
from seeplab.surrogates.registry import NAMES, Surrogate, fit

QUICK = {"RF": {"ntree": 10}, "CatBoost": {"iterations": 30, "depth": 3, "learning_rate": 0.3}}


@pytest.mark.filterwarnings("ignore:.*does not inherit from", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", NAMES)
def test_every_model_passes_the_checks_of_scikit_learn(name):
    results = check_estimator(Surrogate(name, hyperparameters=QUICK.get(name)), on_fail=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}
    assert sum(each["status"] == "passed" for each in results) > 40


def test_a_clone_is_unfitted_and_learns_the_same(drives):
    fitted = fit("GP", drives)
    copy = clone(fitted)
    assert is_regressor(copy) and copy.get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        copy.predict(drives.frame)
    copy.fit(drives.frame, drives.frame, groups=drives.groups)
    assert np.allclose(copy.predict(drives.frame, return_std=True), fitted.predict(drives.frame, return_std=True))


def test_a_table_is_cross_validated_by_case(drives):
    surrogate, frame = Surrogate.for_table("GP", drives), drives.frame
    assert cross_val_score(surrogate, frame, frame["Flow"], groups=drives.groups, cv=GroupKFold(3)).min() > 0.95


def test_a_grid_search_through_a_pipeline_chooses_the_model(mounds):
    pipeline = make_pipeline(FunctionTransformer(np.log), Surrogate())
    search = GridSearchCV(pipeline, {"surrogate__model": ["CART", "GP"]}, cv=3)
    search.fit(mounds.frame[["rock", "Recharge"]], mounds.frame["B1"])
    assert search.best_params_ == {"surrogate__model": "GP"} and search.best_score_ > 0.99


def test_inputs_are_taken_by_name(mounds):
    surrogate, row = fit("SVR", mounds), mounds.frame.iloc[:1]
    assert (surrogate.predict(row.iloc[0].to_dict()) == surrogate.predict(row[row.columns[::-1]])).all()


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda table: fit("CART", table).predict({"rock": 1e-7}), "no column 'Recharge'"),
        (lambda table: fit("CART", table).predict(table.frame, return_std=True), "no standard deviation"),
        (lambda table: fit("CART", table, ["B3"]), "no output 'B3'"),
        (lambda table: Surrogate("GP", hyperparameters={"ntree": 5}).fit(table.frame, table.frame), "takes none"),
        (lambda table: Surrogate.for_table("GP", table).fit(np.ones((81, 2)), table.frame), "3 are described"),
        (lambda table: Surrogate().fit(table.frame, table.frame, groups=[1, 2]), "2 groups"),
        (lambda table: Surrogate().set_params(seed=2), "no parameter 'seed'"),
    ],
)
def test_misuse_is_named(mounds, misuse, words):
    with pytest.raises(InputError, match=words):
        misuse(mounds)

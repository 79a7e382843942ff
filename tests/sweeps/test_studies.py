"""Searches as Optuna studies."""

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from harness.config.methods import packaged_method
from harness.core.errors import HarnessError
from harness.geometry.points import Points
from harness.search.tuning import tune
from tests.support import QUICK, blobs, read_result


@pytest.mark.parametrize("algorithm", ["kmeans", "fuzzy_cmeans", "dbscan", "auto"])
def test_optuna_loads_every_search_with_its_real_values(cli, algorithm):
    assert cli(f"algorithm={algorithm}", "dataset.n=90", *QUICK, "output=out").code == 0
    record = read_result("out")
    storage = JournalStorage(JournalFileBackend("out/study.log"))
    study = optuna.load_study(study_name=None, storage=storage)
    assert [trial.value for trial in study.trials] == [t["score"] for t in record["trials"]]
    for loaded, trial in zip(study.trials, record["trials"], strict=True):
        assert trial["params"].items() <= loaded.params.items()
    if algorithm == "auto":
        assert len({trial.params["algorithm"] for trial in study.trials}) > 3
    else:
        assert study.best_params == record["params"]
        assert optuna.importance.get_param_importances(study).keys() <= record["params"].keys()


def tried(seed=0, **settings):
    method = packaged_method("fuzzy_cmeans", {"n_clusters": 3, "n_trials": 12, **settings})
    return [trial.params["m"] for trial in tune(Points(blobs(0)[0]), method, seed).trials]


def test_m_is_a_range_and_each_sampler_draws_its_own_values_from_the_seed():
    samplers = ["tpe", "random", "qmc", {"_target_": "optuna.samplers.TPESampler"}]
    draws = [tried(sampler=sampler) for sampler in samplers]
    assert draws[0] == tried() and len({tuple(values) for values in draws}) == len(samplers)
    for sampler, values in zip(samplers, draws, strict=True):
        assert len(values) > 6 and min(values) >= 1.1 and max(values) <= 2.5
        assert values == tried(sampler=sampler) != tried(seed=1, sampler=sampler)


@pytest.mark.parametrize(
    ("sampler", "message"),
    [("randm", "Did you mean 'random'"), ({"_target_": "no.Such"}, "cannot")],
)
def test_an_unknown_sampler_is_refused(sampler, message):
    with pytest.raises(HarnessError, match=message):
        tried(sampler=sampler)

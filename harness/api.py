"""The Python interface. It writes files only where it is told to, and never talks to MLflow."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.typing import ArrayLike

from harness import analysis
from harness.algorithms.fitting import configured, fit, many_small_fits
from harness.analysis.assignment import new_rows
from harness.analysis.assignment.assignments import spread
from harness.analysis.clustering import cluster
from harness.analysis.findings import interpret
from harness.analysis.selection import Selection
from harness.analysis.stability import bootstrap
from harness.analysis.verdict.assessment import Verdict, assess_cohort
from harness.cohorts.tables import ROLES, cohort_from_frame, features_like
from harness.config.methods import method_from, packaged_method, packaged_names, parameters_in
from harness.core.checks import require_count, require_known, typed
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.job import Figures
from harness.core.labels import NOISE
from harness.core.method import Method
from harness.core.protocol import Preparation, Protocol
from harness.core.seeds import derive_seed
from harness.geometry.points import Points
from harness.preparation import Prepared, prepare
from harness.search import advisers
from harness.store.saved_model import read_model, saved_model

Data: TypeAlias = Cohort | pd.DataFrame | ArrayLike
Settings = Mapping[str, Any] | None


class Result(analysis.Result):
    """Everything that one run found, as a plain value: it can be pickled and copied.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
        A cluster for every input row, from 0 by falling size; −1 for noise or unassigned.
    assignments : DataFrame
        Each row's cluster, status, silhouette and confidence, on the input's index.
    algorithm, params, selection
        What was fitted, and why.
    metrics, undefined : dict
        The scores by name, and the reason for each one that is absent.
    clusters : tuple
        Each cluster's ``size``, ``silhouette`` and ``stability``.
    verdict : Verdict
        Whether the data has separated groups at all.
    flags : tuple
        What a reader must know before trusting the result.
    advice : Advice
        Elbow, silhouette and gap for k-means, computed when first asked for.
    """

    def save(self, folder: str | Path, *, figures: Settings = None) -> Path:
        """Write the folder that a command writes, without logging it to MLflow.

        Parameters
        ----------
        folder : str or Path
            It is made if need be. One that holds another run's files is refused.
        figures : dict, optional
            What follows ``figures.`` in a command: ``format``, ``dpi``, ``projections``.

        Returns
        -------
        Path
            The folder, with ``result.json``, ``assignments.csv``, ``report.html`` and ``model/``.
        """
        from harness.sweep import contents

        path = Path(folder).expanduser()
        contents.save(self, path, typed(Figures, figures or {}, "figures."))
        return path

    def _repr_html_(self) -> str:
        from harness.report.notebook import summary_html

        return str(summary_html(interpret(self)))


def evaluate(
    data: Data,
    algorithm: Any = "auto",
    truth: Any = None,
    seed: int = 0,
    *,
    preprocess: Settings = None,
    protocol: Settings = None,
    **settings: Any,
) -> Result:
    """Prepare, tune, cluster and score a table, as one ``harness`` command does.

    Parameters
    ----------
    data : DataFrame, array of shape (n_rows, n_columns) or Cohort
        One row for each patient. A DataFrame's columns are read as a file's are.
    algorithm : str or estimator, default "auto"
        A name such as "kmeans", or any scikit-learn-style clusterer. "auto" chooses one.
    truth : str or array of shape (n_rows,), optional
        Known groups, as a column's name or its values. They serve ARI and NMI alone.
    seed : int, default 0
        Every restart, trial and resample derives its own from it.
    preprocess, protocol : dict, optional
        What follows ``preprocess.`` and ``protocol.`` in a command, such as
        ``{"scale": "none"}`` and ``{"n_resamples": 20}``.
    **settings
        The column roles that follow ``dataset.`` in a command, such as ``outcomes=["died"]``,
        and what follows ``algorithm.``, such as ``n_clusters=3``. What is not given is tuned.

    Returns
    -------
    Result
        Nothing is written until its ``save`` is called.

    Raises
    ------
    HarnessError
        If the data or a setting cannot be used; the message names the remedy.
    """
    checks = typed(Protocol, protocol or {}, "protocol.")
    same_rows = not (settings.get("transpose") or settings.get("pivot"))
    cohort, prepared = _prepare(data, truth, seed, preprocess, settings)
    method = _method(algorithm, settings)
    found = analysis.evaluate_prepared(cohort, prepared, method, checks, seed)
    # Copies leave behind the distances and graphs that the fits shared, which can be large.
    parts: dict[str, Any] = {
        "prepared": replace(prepared, points=copy(prepared.points)),
        "clustering": replace(found.clustering, sample=copy(found.clustering.sample)),
        "index": data.index if isinstance(data, pd.DataFrame) and same_rows else None,
    }
    return Result(**vars(found) | parts)


def select(data: Data, seed: int = 0, *, preprocess: Settings = None, **settings: Any) -> Selection:
    """Only the choice of algorithm and parameters that ``algorithm="auto"`` makes.

    Parameters
    ----------
    data : DataFrame, array of shape (n_rows, n_columns) or Cohort
        It is prepared as ``evaluate`` prepares it.
    seed : int, default 0
        Every restart and trial derives its own from it.
    preprocess : dict, optional
        What follows ``preprocess.`` in a command.
    **settings
        Column roles, and ``n_clusters`` if the number is known.

    Returns
    -------
    Selection
        ``labels`` for every input row, ``algorithm``, ``params`` and ``reason``. ``alternatives``
        has up to three distinct partitions, the choice first.
    """
    prepared = _prepare(data, None, seed, preprocess, settings)[1]
    with many_small_fits():
        found = cluster(prepared, packaged_method("auto", settings), Protocol(), seed)
    return Selection.of(found, spread(found.labels, prepared.used, NOISE))


def assess(data: Data, seed: int = 0, *, preprocess: Settings = None, **roles: Any) -> Verdict:
    """Only the verdict on whether the data has separated groups.

    Parameters
    ----------
    data : DataFrame, array of shape (n_rows, n_columns) or Cohort
        It is prepared as ``evaluate`` prepares it.
    seed : int, default 0
        For the draws from a single population that the data is compared with.
    preprocess : dict, optional
        What follows ``preprocess.`` in a command.
    **roles
        Column roles, such as ``id`` and ``exclude``.

    Returns
    -------
    Verdict
        Its ``kind`` is "clusters", "inconclusive" or "none". The last means that no groups were
        found, not that there are none. It also has ``p_value`` and ``sentence``.
    """
    require_known(roles, ROLES, "")
    cohort, prepared = _prepare(data, None, seed, preprocess, roles)
    with many_small_fits():
        return assess_cohort(prepared, cohort.ids, seed)


class Assigned(new_rows.Assigned):
    """New rows with their clusters, and how they compare with the training cohort.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
        A cluster for every row; −1 for noise or unassigned.
    table : DataFrame
        Each row's cluster, status, confidence and the reason if it is unassigned.
    replication : Replication or None
        Its ``clusters``, ``profiles``, ``ari`` and ``summary``. ``note`` says why a part is absent.
    outcomes : dict
        The comparisons and ratios in the new rows; ``trained.outcomes`` has the training ones.
    flags : tuple
        What a reader must know before trusting the result.
    """

    def save(self, folder: str | Path, *, figures: Settings = None) -> Path:
        """Write the folder that ``harness assign`` writes, with both cohorts in its report.

        Parameters
        ----------
        folder : str or Path
            It is made if need be. One that holds another run's files is refused.
        figures : dict, optional
            ``format`` and ``dpi``.
        """
        from harness.report import validation

        drawn = typed(Figures, figures or {}, "figures.")
        return validation.save(self, Path(folder).expanduser(), drawn)


def assign(
    model: Result | str | Path,
    data: Any,
    seed: int = 0,
    *,
    same_units: Sequence[str] = (),
    **reading: Any,
) -> Assigned:
    """Give new rows the clusters of an earlier run, as ``harness assign`` does.

    Parameters
    ----------
    model : Result, str or Path
        A result, a run's folder or its ``model`` folder.
    data : DataFrame, array, str or Path
        The new rows, with every feature of the model.
    seed : int
        For the fresh clustering and the test of replication.
    same_units : list of str
        Columns that are in the training units, however different their values look.
    **reading
        What follows ``dataset.`` in a command: how to read the file, and the roles ``id``,
        ``outcomes``, ``survival``, ``covariates`` and ``treatment``.

    Returns
    -------
    Assigned
    """
    saved = (
        saved_model(model, interpret(model))
        if isinstance(model, Result)
        else read_model(Path(model))
    )
    source = data if isinstance(data, pd.DataFrame | str | Path) else _frame(data)
    cohort = features_like(source, saved.kinds, usual_id=saved.id_column, **saved.reading | reading)
    method = None
    if saved.algorithm in packaged_names():
        method = packaged_method(saved.algorithm, parameters_in(saved.settings))
    elif isinstance(model, Result):
        method = model.method
    return Assigned(**vars(new_rows.assign_cohort(saved, cohort, method, seed, same_units)))


def rewrite_report(
    folder: str | Path,
    *,
    names: Mapping[Any, str] | Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
) -> Path:
    """Make a run's report, tables and figures again from its folder, in your own words.

    Nothing is fitted and the data is not needed. Earlier names, labels and units are kept.

    Parameters
    ----------
    folder : str or Path
        What a command or ``Result.save`` wrote.
    names : dict or list, optional
        A name for each cluster, by its number.
    labels, units : dict, optional
        By column: what to call it, and what it is measured in.

    Returns
    -------
    Path
        The report.
    """
    from harness.sweep import contents

    path = Path(folder).expanduser()
    contents.rewrite_report(path, lambda found: found.renamed(names, labels or {}, units or {}))
    return path / "report.html"


def bootstrap_stability(
    X: ArrayLike, estimator: Any, n_resamples: int = 100, seed: int = 0
) -> ndarray:
    """Hennig's (2007) bootstrap Jaccard for each cluster, as R's ``fpc::clusterboot``.

    From 0.85 a cluster is highly stable, from 0.75 stable, and below 0.6 not to be trusted. A
    stable cluster need not be a real one.

    Parameters
    ----------
    X : array of shape (n_rows, n_columns)
        Finite numbers, used as given.
    estimator : estimator
        A scikit-learn-style clusterer. It is copied, never changed.
    n_resamples : int, default 100
        How often the rows are resampled and clustered again.
    seed : int, default 0
        Every resample derives its own from it.

    Returns
    -------
    ndarray of shape (n_clusters,)
        The mean Jaccard similarity, largest cluster first. NaN if there is only one cluster.
    """
    require_count("n_resamples", n_resamples)
    points, method = Points.checked(X), _method(estimator, {})
    unseeded = getattr(estimator, "random_state", None) is None
    with many_small_fits():
        first = configured(method.estimator, {}, derive_seed(seed, "fit") if unseeded else None)
        partition = fit(first, points)
        if (k := partition.n_clusters) < 2:
            return np.full(k, np.nan)
        return bootstrap(
            points, method.estimator, partition.labels, k, n_resamples, seed
        ).by_cluster


def advise(
    X: ArrayLike, max_k: int = 10, n_references: int = 100, seed: int = 0
) -> advisers.Advice:
    """Elbow, silhouette and gap statistic for k-means. They advise, and choose nothing.

    Parameters
    ----------
    X : array of shape (n_rows, n_columns)
        Finite numbers, used as given. Of a long table, a sample is used.
    max_k : int, default 10
        The most clusters to try.
    n_references : int, default 100
        Uniform reference sets for the gap statistic; 0 skips it.
    seed : int, default 0
        For the restarts and the reference sets.

    Returns
    -------
    Advice
        ``elbow_k`` (None if the curve hardly bends), ``silhouette_k``, and ``gap`` with its ``k``.
    """
    require_count("max_k", max_k, 2)
    protocol = Protocol(gap_references=n_references)
    with many_small_fits():
        sample = Points.checked(X).sample(protocol.max_rows, seed)
        return advisers.advise(sample, n_references, seed, max_k)


def k_distances(X: ArrayLike, min_samples: int) -> advisers.KDistances:
    """The sorted k-distances from which DBSCAN's ``eps`` is classically read.

    Parameters
    ----------
    X : array of shape (n_rows, n_columns)
        Finite numbers, used as given.
    min_samples : int
        As in DBSCAN, it counts the row itself.

    Returns
    -------
    KDistances
        Each row's distance in ascending ``values``, and their ``knee``.
    """
    require_count("min_samples", min_samples, 2)
    points = Points.checked(X)
    if min_samples > len(points):
        raise HarnessError(f"min_samples={min_samples} is more than the {len(points)} rows.")
    return advisers.k_distances(points, min_samples, len(points))


def _prepare(
    data: Data, truth: Any, seed: int, preprocess: Settings, settings: dict[str, Any]
) -> tuple[Cohort, Prepared]:
    """Takes the column roles out of ``settings``."""
    require_count("seed", seed, 0)
    typed(Preparation, preprocess or {}, "preprocess.")  # A typo is told before a long read.
    cohort = _cohort(data, truth, {role: settings.pop(role) for role in ROLES if role in settings})
    steps = typed(Preparation, {**cohort.preprocess, **(preprocess or {})}, "preprocess.")
    return cohort, prepare(cohort.features, steps)


def _method(algorithm: Any, settings: Mapping[str, Any]) -> Method:
    if isinstance(algorithm, str):
        return packaged_method(algorithm, settings)
    if (state := getattr(algorithm, "random_state", None)) is not None:
        settings = {"random_state": state, **settings}
    return method_from(type(algorithm).__name__, {**settings, "estimator": algorithm})


def _cohort(data: Data, truth: Any, roles: dict[str, Any]) -> Cohort:
    named = truth is not None and np.ndim(truth) == 0
    if isinstance(data, Cohort):
        if roles or named:
            raise HarnessError("A Cohort already has its column roles.")
        cohort = data
    elif isinstance(data, pd.DataFrame):
        # The column that the truth was taken from must not stay among the features.
        column = truth if named or truth is None else _column_holding(data, truth)
        cohort = cohort_from_frame(data, truth=column, **roles)
    else:
        frame = _frame(data)
        # An array holds measurements only, so no column is taken for an id.
        roles = {"features": list(frame), **roles}
        cohort = cohort_from_frame(frame, truth=truth if named else None, **roles)
    if truth is None or named:
        return cohort
    if np.shape(truth) != (len(cohort.features),):
        raise HarnessError(f"truth has shape {np.shape(truth)} for {len(cohort.features)} rows.")
    return replace(cohort, truth=pd.Series(truth, name="truth").reset_index(drop=True))


def _frame(array: Any) -> pd.DataFrame:
    if np.ndim(array) != 2:
        raise HarnessError("The data must be a DataFrame, or an array of rows × columns.")
    return pd.DataFrame(array).rename(columns=lambda j: f"x{j + 1}")


def _column_holding(frame: pd.DataFrame, truth: Any) -> str | None:
    if np.shape(truth) != (len(frame),):
        return None
    if isinstance(truth, pd.Series) and truth.name in frame.columns:
        return str(truth.name)
    given = pd.Series(np.asarray(truth, object))

    def same(column: pd.Series, rows: slice) -> bool:
        return pd.Series(column.iloc[rows].to_numpy(object)).equals(given.iloc[rows])

    holding = (n for n, c in frame.items() if same(c, slice(20)) and same(c, slice(None)))
    return next(map(str, holding), None)

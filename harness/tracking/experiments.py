"""From the id that a stored run carries to the name under which runs are written."""

from harness.tracking.location import Location


def experiment_name(location: Location, experiment_id: str) -> str:
    from mlflow import MlflowClient

    return MlflowClient(location.uri).get_experiment(experiment_id).name

import sys

from omegaconf import OmegaConf

from harness.config.composer import Composer

FILES = {
    "algorithm/few.yaml": "defaults: [kmeans]\nspace: {n_clusters: {high: 4}}",
    "study/quick.yaml": "# @package _global_\nprotocol: {n_resamples: 7}\ndataset: {n: 50}",
    "study/other.yaml": "# @package _global_\ndefaults: [{override /algorithm: few}]\nseed: 3",
}


def test_settings_are_hydras_own_whatever_was_composed_before(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    composer = Composer(tmp_path)
    for overrides in (
        ["+study=quick", "algorithm=few"],
        ["algorithm=kmeans", "dataset=subtypes", "protocol.max_rows=500"],
        ["+study=other", "hydra/launcher=joblib"],
        ["algorithm=kmeans"],
        [],
    ):
        whole = composer.compose(overrides)
        expected = OmegaConf.masked_copy(whole, [key for key in whole if key != "hydra"])
        settings, choices = composer.settings(overrides)
        assert settings == OmegaConf.to_container(expected, resolve=True)
        assert choices.items() <= dict(whole.hydra.runtime.choices).items()

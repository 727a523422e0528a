import numpy as np
import pytest
from conftest import figures
from sklearn.datasets import make_moons
from sklearn.utils.estimator_checks import check_estimator

from areanet import AreaNetClassifier, AreaNetTransformer


@pytest.fixture(scope="module")
def moons():
    return make_moons(1500, noise=0.06, random_state=0)


def test_the_transformer_passes_scikit_learns_checks():
    check_estimator(AreaNetTransformer(), on_skip=None)


def test_unlabelled_rows_carry_two_labels_as_they_do_for_the_command(moons):
    x, y = moons
    tips = np.array([[1.0, 0.1], [0.0, 0.4]])
    linked = AreaNetClassifier().fit(tips, [0, 1], unlabelled=x[:1000])
    assert linked.score(x[1000:], y[1000:]) > 0.98
    assert AreaNetClassifier().fit(tips, [0, 1]).score(x[1000:], y[1000:]) < 0.7

    np.savez("tips.npz", x=tips, y=[0, 1])
    np.save("many.npy", x[:1000])
    words = ["--train=tips.npz", "--unlabelled=many.npy", "--set=data.test_share=0"]
    assert figures("run", *words)["model_digest"] == linked.digest_


def test_the_items_that_it_asks_for_are_enough_to_name_the_rest(moons):
    x, y = moons
    transformer = AreaNetTransformer().fit(x)
    groups = transformer.groups(x)
    assert all(len(set(y[groups == group])) == 1 for group in set(groups))
    assert (transformer.groups(x[:10]) == groups[:10]).all()
    assert transformer.transform(x).shape == (len(x), len(transformer.get_feature_names_out()))

    transformer.save("watched.safetensors")
    asked = transformer.worth_labelling(x)[:6]
    config = transformer.config_ | {"from": "watched.safetensors", "train": {}}
    assert AreaNetClassifier(config).fit(x[asked], y[asked]).score(x, y) > 0.98

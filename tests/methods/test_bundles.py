import numpy as np
import pytest
from samples import colour_photo, noisy

import suredenoise as sd
from suredenoise.methods.rules import bundles, rule
from suredenoise.methods.rules.rule import Rule


@pytest.mark.parametrize("name", [name for name, method in sd.METHODS.items() if issubclass(method, Rule)])
@pytest.mark.parametrize("phase", [1, 1j])
def test_bundling_changes_no_result(monkeypatch, name, phase):
    values = phase * noisy(colour_photo()[:61, :50].astype(float), 15)
    together = sd.analyze(values, name, sigma=15)
    monkeypatch.setattr(bundles, "_MOST_BUNDLED", 0)
    monkeypatch.setattr(rule, "bundles_of", bundles.bundles_of.__wrapped__)
    apart = sd.analyze(values, name, sigma=15)
    np.testing.assert_allclose(together.data, apart.data, rtol=1e-6)
    assert together.dof == pytest.approx(apart.dof)
    np.testing.assert_allclose([band.kept for band in together.bands], [band.kept for band in apart.bands])

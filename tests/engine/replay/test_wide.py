import numpy as np
import pandas as pd
import pytest

import hettui


@pytest.mark.parametrize(("rows", "min_loading"), [(60, 0), (60, 0.06), (500, 0), (2, 0)])
def test_a_wide_table_has_the_axes_of_a_full_eigendecomposition(rows, min_loading, monkeypatch):
    cells = np.random.default_rng(0).normal(size=(rows, 450))
    eigh = np.linalg.eigh
    sizes = []
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: sizes.append(len(matrix)) or eigh(matrix))
    result = hettui.replay(pd.DataFrame(cells).add_prefix("f"), min_loading=min_loading)
    assert 450 not in sizes

    first = eigh(np.corrcoef(cells.T)).eigenvectors[:, -1]
    loadings = result.loadings["loading"].to_numpy()
    np.testing.assert_allclose(loadings * np.sign(loadings @ first), first, atol=1e-10)
    kept = np.abs(first) >= min_loading
    assert result.loadings["kept"].tolist() == kept.tolist()
    axes = eigh(np.corrcoef(cells[:, kept].T)).eigenvectors[:, ::-1][:, : min(rows - 1, 2)]
    np.testing.assert_allclose(np.abs(result.space.axes.T @ axes).diagonal(), 1)

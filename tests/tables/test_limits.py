import numpy as np
import pytest

import suredenoise as sd


@pytest.mark.parametrize("extension", [".csv", ".xlsx", ".parquet"])
def test_a_table_too_large_for_memory_is_refused_with_the_limit(tmp_path, monkeypatch, extension):
    path = tmp_path / f"table{extension}"
    sd.io.write(path, sd.io.Record(np.random.default_rng(0).normal(size=(3000, 2)), "NC"))
    monkeypatch.setenv("SUREDENOISE_MEMORY_GB", "0.0001")
    with pytest.raises(sd.io.TooLarge, match=r"the limit is 0\.0001 GB"):
        sd.io.read(path)

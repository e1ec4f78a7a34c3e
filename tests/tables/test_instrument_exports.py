"""Real exports, from the data folder."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from suredenoise.io.record import ReadOptions
from suredenoise.io.tables import text

# The shape of each block, and the first value.
EXPORTS = {
    "ftir_rows_collagen.csv": ([(731, 234)], 0.117),
    "ftir_rows_with_coordinates.csv": ([(50, 10)], 0.035654157400131226),
    "../related/raman_repeats.txt": ([(1024, 100)], 995),
    "gas_log_decimal_comma.txt": ([(19, 3)], 0.29),
    "log_ambient_temperature.csv": ([(7267, 1)], 69.88083514),
    "log_co2_mauna_loa.csv": ([(820, 2)], 315.71),
    "log_traffic_speed.csv": ([(1127, 1)], 73),
    "nir_opus.dpt": ([(3439, 1)], 1.11622),
    "raman_jasco.txt": ([(3988, 1)], 28873.7),
    "raman_renishaw_style.txt": ([(1015, 1)], 4317.370117),
    "raman_tannic_acid.jdx": ([(1949, 1)], 42.644),
    "scope_keysight.csv": ([(2000, 2)], -402.01005e-6),
    "uvvis_avantes_decimal_comma.ttt": ([(1453, 4)], 3.405),
    "uvvis_avantes_nul_bytes.ttt": ([(401, 1)], 3.1487),
    "xps_specs.xy": ([(1303, 1), (281, 1), (501, 1), (301, 1)], 8974.5144),
    "xrd_plain.txt": ([(4001, 1)], 49),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_export_is_read_and_written(data_dir, name):
    path = data_dir / "signals" / name
    record = text.read(path, ReadOptions())
    assert ([part.data.shape for part in record.parts], record.data[0, 0]) == EXPORTS[name]
    assert text.render(record) == path.read_bytes()
    new = [part.data + np.nanstd(part.data, axis=0) / 7 for part in record.parts]
    again = text.parse(text.render(record.with_data(*new)), ReadOptions())
    for part, values in zip(again.parts, new, strict=True):
        assert_allclose(part.data, values, atol=np.nanstd(values) / 1000)

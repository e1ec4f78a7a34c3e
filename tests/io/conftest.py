import numpy as np
import pytest

from suredenoise import io


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def rewrite(tmp_path):
    """Read a file and write it again from floats, as the denoiser does, with `shift` added to colour."""

    def rewrite(source, shift=0.0, extension=None, **options):
        record = io.read(source)
        arrays = []
        for part in record.parts:
            values = part.data.astype(np.result_type(part.data.dtype, np.float32))
            colours = np.moveaxis(values, part.axes.index("S"), 0)[: -part.alpha] if part.alpha else values
            colours += shift
            arrays.append(values)
        target = tmp_path / ("rewritten" + (extension or io.split_extension(source)[1]))
        return io.write(target, record.with_data(*arrays), overwrite=True, **options).path

    return rewrite

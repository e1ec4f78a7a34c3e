import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

from suredenoise import io


@pytest.fixture
def recording(tmp_path, rng):
    def recording(container="WAV", subtype="PCM_16", endian="FILE", channels=2):
        path = tmp_path / ("a.flac" if container == "FLAC" else "a.wav")
        with soundfile.SoundFile(path, "w", 22050, channels, subtype, endian, container) as file:
            file.title = "Dawn"
            file.write(rng.uniform(-0.5, 0.5, (1001, channels)))
        return path

    return recording


@pytest.mark.parametrize(
    ("container", "subtype", "endian", "step"),
    [
        ("WAV", "PCM_U8", "FILE", 2**-7),
        ("WAV", "PCM_16", "BIG", 2**-15),
        ("WAVEX", "PCM_24", "FILE", 2**-23),
        ("RF64", "PCM_32", "FILE", 2**-31),
        ("WAV", "DOUBLE", "FILE", 1),
        ("FLAC", "PCM_24", "FILE", 2**-23),
    ],
)
def test_subtype_and_tags_are_kept(recording, rewrite, container, subtype, endian, step):
    path = recording(container, subtype, endian)
    with soundfile.SoundFile(rewrite(path, 1)) as file:
        assert (file.format, file.subtype, file.samplerate, file.title) == (container, subtype, 22050, "Dawn")
        assert_array_equal(file.read(), soundfile.read(path)[0] + step)


@pytest.mark.parametrize("subtype", ["ULAW", "IMA_ADPCM", "GSM610"])
def test_lossy_codings_lose_nothing_more(recording, rewrite, subtype):
    path = recording(subtype=subtype, channels=1)
    assert_array_equal(soundfile.read(rewrite(path))[0], soundfile.read(path)[0])


@pytest.mark.parametrize("dtype", [None, "float32"])
def test_unknown_chunks_are_kept(recording, rewrite, dtype):
    path, chunk = recording(), b"guan\4\0\0\0bats"
    content = path.read_bytes()[8:] + chunk
    path.write_bytes(b"RIFF" + len(content).to_bytes(4, "little") + content)
    assert rewrite(path, 1, dtype=dtype).read_bytes().endswith(chunk)


@pytest.mark.parametrize(
    ("subtype", "extension", "dtype"),
    [("PCM_16", ".wav", "float32"), ("FLOAT", ".flac", "int24"), ("PCM_24", ".flac", None)],
)
def test_loudness_survives_a_change_of_type(recording, rewrite, subtype, extension, dtype):
    path = recording("WAVEX", subtype)
    with soundfile.SoundFile(rewrite(path, extension=extension, dtype=dtype)) as file:
        assert (file.title, file.samplerate) == ("Dawn", 22050)
        assert_allclose(file.read(), soundfile.read(path)[0], atol=2**-23)


def test_24_bits_clip_at_their_own_range(recording, rewrite):
    path = recording(subtype="PCM_24")
    assert io.read(path).axes == "NC"
    assert (soundfile.read(rewrite(path, 2**25))[0] == 1 - 2**-23).all()


def test_flac_of_unknown_length(tmp_path, rng, rewrite):
    samples = rng.integers(-999, 999, (5000, 2), np.int16)
    soundfile.write(tmp_path / "a.flac", samples, 8000)
    content = bytearray((tmp_path / "a.flac").read_bytes())
    content[22:42] = bytes(20)  # The count and the checksum, which an encoder on a pipe cannot fill in.
    (tmp_path / "a.flac").write_bytes(content)
    assert_array_equal(soundfile.read(rewrite(tmp_path / "a.flac", 1), dtype="int16")[0], samples + 1)


@pytest.mark.parametrize("lazy_above", [0, np.inf])
@pytest.mark.parametrize(("subtype", "bits"), [("PCM_32", 24), ("PCM_24", 20), ("PCM_16", 12)])
def test_padding_bits_stay_zero(tmp_path, rng, subtype, bits, lazy_above):
    steps = rng.integers(-999, 999, 500, np.int32)
    soundfile.write(tmp_path / "a.wav", steps << 32 - bits, 8000, subtype, format="WAVEX")
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[38] = bits
    (tmp_path / "a.wav").write_bytes(content)
    record = io.read(tmp_path / "a.wav", io.ReadOptions(lazy_above=lazy_above))
    assert io.write(tmp_path / "b.wav", record).path.read_bytes() == content
    for name, shift in (("c.wav", 1.3), ("c.flac", 1)):
        io.write(tmp_path / name, record.with_data(np.asarray(record.data) + shift))
        assert_array_equal(soundfile.read(tmp_path / name, dtype="int32")[0], steps + 1 << 32 - bits)

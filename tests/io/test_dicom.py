"""DICOM files and series, read back with pydicom."""

from functools import partial

import imagecodecs
import numpy as np
import pydicom
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom.pixels import apply_modality_lut
from pydicom.uid import (
    CTImageStorage,
    ImplicitVRLittleEndian,
    JPEGLosslessSV1,
    JPEGLSLossless,
    RLELossless,
    generate_uid,
)

from suredenoise import io

PIXELS = np.arange(20 * 24, dtype="i2").reshape(20, 24)
NEW = {
    "PixelData",
    "SOPInstanceUID",
    "SeriesInstanceUID",
    "ImageType",
    "DerivationDescription",
    "SourceImageSequence",
}


def item(**attributes):
    dataset = pydicom.Dataset()
    dataset.update(attributes)
    return dataset


def save(path, pixels=PIXELS, syntax=None, bits=12, **attributes):
    dataset = item(SOPClassUID=CTImageStorage, SeriesInstanceUID="1.2.3", ImageType=["ORIGINAL", "PRIMARY"])
    dataset.update(
        {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller", "PixelSpacing": [0.5, 0.25]}
    )
    dataset.private_block(0x29, "A vendor", create=True).add_new(1, "OB", b"secret")
    dataset.set_pixel_data(
        pixels, "RGB" if pixels.shape[-1] == 3 else "MONOCHROME2", min(bits, 8 * pixels.itemsize)
    )
    for keyword, value in attributes.items():
        dataset.add_new(keyword, "SS", value) if "Padding" in keyword else setattr(dataset, keyword, value)
    if syntax == RLELossless:
        dataset.compress(syntax)
    elif syntax:
        dataset.file_meta.TransferSyntaxUID = syntax
    path.parent.mkdir(exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def save_series(folder, depths):
    """Sagittal slices, whose value tells their file."""
    for number, depth in enumerate(depths):
        place = {"ImagePositionPatient": [depth, 0, 0], "ImageOrientationPatient": [0, 1, 0, 0, 0, 1]}
        save(
            folder / f"IM{9 - number}",
            PIXELS * 0 + 10 * number,
            InstanceNumber=number,
            RescaleSlope=2**number,
            RescaleIntercept=0,
            **place,
        )
    return folder


@pytest.mark.parametrize("syntax", [None, ImplicitVRLittleEndian, RLELossless])
@pytest.mark.parametrize("name", ["a.dcm", "IM0001", "1.2.840.77"])
def test_only_pixels_and_identity_change(tmp_path, name, syntax):
    pixels = np.where(PIXELS < 30, -2000 + PIXELS % 3, PIXELS).astype("i2")
    padding = {"PixelPaddingValue": -2000, "PixelPaddingRangeLimit": -1990}
    path = save(tmp_path / name, pixels, syntax, RescaleSlope=0.5, RescaleIntercept=-1024, **padding)
    record, old = io.read(path), pydicom.dcmread(path)
    assert_array_equal(record.data.mask, PIXELS < 30)
    assert_array_equal(record.data.data, apply_modality_lut(old.pixel_array, old))
    written = io.write(tmp_path / "out" / name, record.with_data(record.data + 2), history="suredenoise 1")
    new = pydicom.dcmread(written.path)
    assert_array_equal(new.pixel_array, np.where(PIXELS < 30, pixels, pixels + 4))
    assert {element.keyword for element in new if element != old.get(element.tag)} == NEW
    assert (new.ImageType, new.DerivationDescription) == (["DERIVED", "PRIMARY"], "suredenoise 1")
    assert new.SourceImageSequence[0].ReferencedSOPInstanceUID == old.SOPInstanceUID
    assert new.file_meta.MediaStorageSOPInstanceUID == new.SOPInstanceUID


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (JPEGLSLossless, imagecodecs.jpegls_encode),
        (JPEGLosslessSV1, partial(imagecodecs.jpeg8_encode, lossless=True, bitspersample=12)),
    ],
)
def test_the_lossless_codecs_of_archives(tmp_path, rewrite, syntax, encode):
    dataset = pydicom.dcmread(save(tmp_path / "a.dcm", PIXELS - 99))
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = pydicom.encaps.encapsulate([bytes(encode((PIXELS - 99).view("u2") & 0xFFF))])
    dataset.save_as(tmp_path / "a.dcm")
    assert_array_equal(pydicom.dcmread(rewrite(tmp_path / "a.dcm", 1)).pixel_array, PIXELS - 98)


def test_values_stay_in_the_stored_bits(tmp_path, rewrite):
    path = save(tmp_path / "a.dcm", PIXELS.astype("u2"))
    assert pydicom.dcmread(rewrite(path, 4000)).pixel_array.max() == 4095


def test_colour_frames_in_time(tmp_path, rng, rewrite):
    frames = rng.integers(0, 200, (2, 9, 11, 3), "u1")
    path = save(tmp_path / "a.dcm", frames, FrameTime=40)
    assert io.read(path).axes == "TYXS"
    assert_array_equal(pydicom.dcmread(rewrite(path, 5)).pixel_array, frames + 5)


def test_enhanced_frames_are_put_in_order(tmp_path, rewrite):
    frames = np.stack([PIXELS, PIXELS + 1, PIXELS + 2])
    own = [item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, z])]) for z in (4, 0, 2)]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-100)],
        CTImageFrameTypeSequence=[item(FrameType=["ORIGINAL", "PRIMARY"])],
    )
    path = save(
        tmp_path / "a.dcm",
        frames,
        PerFrameFunctionalGroupsSequence=own,
        SharedFunctionalGroupsSequence=[shared],
    )
    assert (io.read(path).axes, io.read(path).data[:, 0, 0].tolist()) == ("ZYX", [-99, -98, -100])
    new = pydicom.dcmread(rewrite(path, 3))
    assert_array_equal(new.pixel_array, frames + 3)
    assert new.SharedFunctionalGroupsSequence[0].CTImageFrameTypeSequence[0].FrameType[0] == "DERIVED"


@pytest.mark.parametrize(
    ("depths", "axes", "order"),
    [
        ((3, 0, 6, 9), "ZYX", [1, 0, 2, 3]),
        ((3, 3, 0, 0), "TZYX", [[2, 0], [3, 1]]),
        ((0, 0, 0, 3), "IYX", [0, 1, 2, 3]),
    ],
)
def test_a_folder_is_one_volume(tmp_path, depths, axes, order):
    folder = save_series(tmp_path / "in", depths)
    (folder / "README.txt").write_text("A head")
    record, order = io.read(folder), np.array(order)
    assert io.is_series(folder)
    assert (record.axes, record.data[..., 0, 0].tolist()) == (axes, (10 * order * 2**order).tolist())
    written = io.write(tmp_path / "out", record.with_data(record.data + 8))
    assert "README.txt" in written.notes[0]
    new = [pydicom.dcmread(tmp_path / "out" / f"IM{9 - number}") for number in range(4)]
    assert [slice.pixel_array[0, 0] for slice in new] == [8, 14, 22, 31]
    assert len({s.SeriesInstanceUID for s in new} - {"1.2.3"}) == 1
    assert len({s.SOPInstanceUID for s in new}) == 4


def test_a_series_converts_with_its_voxel_size(tmp_path):
    nibabel = pytest.importorskip("nibabel")
    written = io.write(tmp_path / "a.nii", io.read(save_series(tmp_path / "in", (0, 3, 6))))
    assert_allclose(nibabel.load(written.path).header.get_zooms(), (0.25, 0.5, 3))


def test_a_series_never_replaces_other_files(tmp_path):
    record = io.read(save_series(tmp_path / "in", (0, 3)))
    (tmp_path / "out").mkdir()
    io.write(tmp_path / "out", record)
    io.write(tmp_path / "out", record, overwrite=True)
    (tmp_path / "out/thesis.tex").write_text("precious")
    with pytest.raises(io.FileError, match=r"thesis\.tex, which would be lost"):
        io.write(tmp_path / "out", record, overwrite=True)
    assert (tmp_path / "out/thesis.tex").read_text() == "precious"


@pytest.mark.parametrize("stranger", ["series", "image", "folder"])
def test_a_mixed_folder_is_no_series(tmp_path, stranger):
    folder = save_series(tmp_path / "in", (0, 3))
    if stranger == "series":
        save(folder / "scout", SeriesInstanceUID=generate_uid())
    else:
        (folder / "a.png").touch() if stranger == "image" else (folder / "more").mkdir()
    assert not io.is_series(folder)
    with pytest.raises(io.FileError, match="one DICOM series"):
        io.read(folder)


def test_bad_files_are_refused(tmp_path, capfd):
    cut = save_series(tmp_path / "in", (0, 3)) / "IM9"
    cut.write_bytes(cut.read_bytes()[:-50])
    (tmp_path / "text.dcm").write_text("hello")
    huge = pydicom.dcmread(save(tmp_path / "huge.dcm", syntax=RLELossless))
    huge.update({"Rows": 60000, "Columns": 60000, "NumberOfFrames": 10**6})
    huge.save_as(tmp_path / "huge.dcm")
    for path, message in {
        tmp_path / "in": "IM9: the file is truncated",
        tmp_path / "text.dcm": "is its extension right",
        save(tmp_path / "labels.dcm", Modality="SEG"): "labels",
        tmp_path / "huge.dcm": "GB of memory",
    }.items():
        with pytest.raises(io.FileError, match=message):
            io.read(path)
    assert capfd.readouterr() == ("", "")


def test_dicom_takes_no_other_type_or_source(tmp_path):
    record = io.read(save(tmp_path / "a.dcm"))
    assert not io.holds_floats("b.dcm", record)
    io.check_writable("b.dcm", record, "int16")
    with pytest.raises(io.FileError, match="needs the header of a DICOM input"):
        io.check_writable("b.dcm", io.Record(PIXELS, "YX"))

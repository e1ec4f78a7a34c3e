"""Reports of version 1 go on opening, and new records keep their fields."""

import json
import shutil
from pathlib import Path

from samples import save_photo

STORED = Path(__file__).parents[1] / "stored" / "report.json"


def test_a_stored_report_is_continued_with_records_of_the_same_form(run):
    stored = json.loads(STORED.read_text())
    shutil.copy(STORED, "r.json")
    for name in ("camera-noisy.png", "out/camera-noisy.png", "new.png"):
        save_photo(name)
    run("denoise camera-noisy.png new.png -o out --report r.json --skip-existing --noise white")
    *kept, new = json.loads(Path("r.json").read_text())
    assert kept == stored

    def assert_keeps(old, new):
        assert type(new) is type(old)
        if isinstance(old, dict):
            for name in old:
                assert_keeps(old[name], new[name])
        elif isinstance(old, list) and old:
            assert_keeps(old[0], new[0])

    assert_keeps(stored[0], new)
    assert new["version"] == 1


def test_another_file_is_not_taken_for_a_report(run):
    save_photo("a.png")
    Path("r.json").write_text('{"mine": 1}')
    assert "not a report" in run("denoise a.png --report r.json --skip-existing", status=2).stderr
    assert Path("r.json").read_text() == '{"mine": 1}'

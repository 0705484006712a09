import traceback
import warnings

import pytest

from parabench.plugins.loading import import_file


def test_a_traceback_through_a_single_file_shows_its_line_without_a_warning(tmp_path):
    path = tmp_path / "faulty.py"
    path.write_text("def fail():\n    return 1 / 0\n")
    with pytest.raises(ZeroDivisionError) as caught:
        import_file(path).fail()
    with warnings.catch_warnings(action="error"):
        assert "return 1 / 0" in "".join(traceback.format_exception(caught.value))
